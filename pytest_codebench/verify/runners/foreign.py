"""What the verifiers for other languages' test runners share."""

import re
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from ...core.process import MAX_OUTPUT, Completed
from ...core.text import printable, shorten
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from ..base import Evidence, Result

MAX_REPORT = 16 << 20

_READ_REPORT = 'for each in "$0" "$0"/*.xml; do [ ! -f "$each" ] || cat "$each"; done 2>/dev/null'


def paths_of(argument: Any, default: Iterable[str] = (".",)) -> tuple[str, ...]:
    """A verifier's argument as paths in the workspace."""
    paths = [argument] if isinstance(argument, str) else argument or list(default)
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise ValueError("expected a path or a list of paths")
    return tuple(map(trees.inside, paths))


def selected(path: str, patterns: tuple[str, ...]) -> bool:
    return "." in patterns or trees.matches(path, patterns)


def new_name() -> str:
    """A name that no solution can have been written for. It is an identifier in every language."""
    return f"x{secrets.token_hex(12)}"


def cause(text: str, workspace: Workspace) -> str:
    """A runner's message, without what differs from one trial to the next."""
    root = workspace.session.root
    return shorten(printable(text).replace(f"file://{root}/", "").replace(f"{root}/", "").strip(), 2000)


def log_of(output: str) -> str:
    return shorten(output, MAX_OUTPUT)


def ending(done: Completed) -> str:
    return "ran out of time" if done.timed_out else f"exited with {done.code}"


def failure_of(program: str, done: Completed, results: Mapping[str, Result]) -> str | None:
    """How the run failed, if no test accounts for that."""
    if done.code == 0 or done.timed_out or any(result.outcome == "failed" for result in results.values()):
        return None
    return f"{program} {ending(done)}, though no test failed"


def complaints(output: str) -> str:
    """The lines in which a compiler says what is wrong. Those around them quote source, which may be a test's."""
    return "\n".join([line for line in output.split("\n") if re.search(r"(?i)\berror\b(\[\w+\])?[:\]]", line)][:20])


def read_report(workspace: Workspace, path: str) -> bytes:
    """A file, or a folder's XML files, once nothing can write to them. Raises ValueError past the limit."""
    workspace.session.end()
    chunks: list[bytes] = []
    if workspace.run(["sh", "-c", _READ_REPORT, path], max_output=MAX_REPORT, on_output=chunks.append).truncated:
        raise ValueError(f"it is larger than the limit of {MAX_REPORT >> 20} MB")
    return b"".join(chunks)


def unloaded(file: str, why: str) -> Evidence:
    """Stands for the tests of a file, or with "" for all."""
    key = f"{file}::(did not run)".removeprefix("::")
    return Evidence(results={key: Result(outcome="failed", message=why, kind="placeholder")})


def believed(file: str, results: Mapping[str, Result], canary: str, why_not: str) -> Evidence:
    """One file's results, by name. They end with the canary, a test of ours that must fail.

    Without it no pass counts: a solution could rig the runner, and leave just before being found out.
    """
    own = {f"{file}::{name}": result for name, result in results.items() if name != canary}
    outcome = results[canary].outcome if canary in results else "missing"
    if outcome == "failed":
        return Evidence(results=own)
    if outcome == "passed":
        return Evidence(results=own, tampering=f"A check that must fail passed in {file}.")
    failed = {key: result for key, result in own.items() if result.outcome == "failed"}
    return Evidence(results=failed | unloaded(file, why_not).results)
