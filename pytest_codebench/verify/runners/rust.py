"""`rust`: all tests of a Rust package or workspace. Those inside source files are the task's, not the agent's."""

import json
import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...core.process import Completed
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from ...tasks.tree import Entry, Tree
from .. import trust
from ..base import Evidence, VerifyContext
from . import foreign, inline_tests
from .cargo import logged_evidence

_OURS = ("**/tests", "**/tests.rs", "**/Cargo.toml", "Cargo.lock", "**/build.rs", ".cargo", "rust-toolchain*")
_BUILD = ("cargo", "build", "--offline", "--workspace", "--tests", "--keep-going", "--message-format=json")
_RUN = 'cd "$0" && CARGO_MANIFEST_DIR=$0 exec "$@"'


class RustVerifier:
    requires = ("cargo>=1.74",)

    def __init__(self, argument: Any) -> None:
        if argument:
            raise ValueError("it takes no argument; choose among the tests with `target_tests`")

    def verify(self, context: VerifyContext) -> Evidence:
        files = trust.restored(context, lambda path: trees.matches(path, _OURS))
        workspace = context.open(trees.merge(files, dict(_with_the_tasks_tests(files, context.original))))
        deadline = time.monotonic() + context.seconds
        built = workspace.run(_BUILD, seconds=context.seconds, max_output=foreign.MAX_REPORT)
        messages = list(_messages(built))
        programs = [each for each in messages if each.get("executable") and each["profile"]["test"]]
        # Reading a report ends the task's services, so all programs run first.
        runs = {_root_file(each, workspace): _run(workspace, each, deadline) for each in programs}
        parts = [logged_evidence(workspace, file, *runs[file]) for file in sorted(runs)]
        if built.code != 0:
            parts.append(_not_built(built, messages, workspace))
        return Evidence.combined(parts)


def _with_the_tasks_tests(files: Tree, original: Tree) -> Iterator[tuple[str, Entry]]:
    for path, entry in files.items():
        if path.endswith(".rs") and entry.kind == "file" and not trees.matches(path, _OURS):
            if beside := original.get(path + inline_tests.SUFFIX):
                tests = beside.read()
            elif path in original and entry is not original[path]:
                tests = inline_tests.split(original[path].read())[1]
            else:
                continue
            yield path, trees.file_entry(inline_tests.with_tests(entry.read(), tests), entry.mode)


def _messages(built: Completed) -> Iterator[dict[str, Any]]:
    for line in built.stdout.split("\n"):
        with suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                yield message


def _root_file(message: dict[str, Any], workspace: Workspace) -> str:
    return posixpath.relpath(str(message["target"]["src_path"]), workspace.session.root)


def _run(workspace: Workspace, program: dict[str, Any], deadline: float) -> tuple[Completed, str]:
    report = f"{workspace.session.temp}/{foreign.new_name()}"
    argv = ["sh", "-c", _RUN, posixpath.dirname(program["manifest_path"]), program["executable"], "--logfile", report]
    return workspace.run(argv, seconds=deadline - time.monotonic()), report


def _not_built(built: Completed, messages: list[dict[str, Any]], workspace: Workspace) -> Evidence:
    """The compiler's errors, without the source that it quotes."""
    errors: dict[str, list[str]] = {}
    for each in messages:
        if each.get("reason") == "compiler-message" and each["message"]["level"] == "error":
            errors.setdefault(_root_file(each, workspace), []).append(f"error: {each['message']['message']}")
    errors = errors or {"": [f"cargo {foreign.ending(built)}", built.stderr[-1000:]]}
    unloaded = [foreign.unloaded(file, foreign.cause("\n".join(lines), workspace)) for file, lines in errors.items()]
    return Evidence.combined([*unloaded, Evidence(timed_out=built.timed_out, log=built.stderr)])
