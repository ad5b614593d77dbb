"""`cargo: [paths]`: a Rust package's integration tests. Its unit tests live in the files that an agent edits."""

import re
import time
from typing import Any

from ...core.process import Completed
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from .. import trust
from ..base import Evidence, Outcome, Result, VerifyContext
from . import foreign

_OURS = ("tests", "Cargo.toml", "build.rs", ".cargo", "rust-toolchain", "rust-toolchain.toml")
_TARGET = re.compile(r"tests/([^/]+)(?:/main)?\.rs")
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "failed": "failed", "ignored": "skipped"}
_LOGGED = re.compile(r"^(ok|failed|ignored)\b.* (\S+)$", re.MULTILINE)
# A failed `assert!` quotes its source.
_NOISE = re.compile(r"(?<=assertion failed): .*|^note: run with `RUST_BACKTRACE.*", re.MULTILINE)


class CargoVerifier:
    requires = ("cargo",)

    def __init__(self, argument: Any) -> None:
        self.paths = foreign.paths_of(argument)

    def verify(self, context: VerifyContext) -> Evidence:
        workspace = context.open(trust.restored(context, lambda path: trees.matches(path, _OURS)))
        targets = (_TARGET.fullmatch(path) for path in sorted(context.original) if foreign.selected(path, self.paths))
        deadline = time.monotonic() + context.seconds
        # Reading a report ends the task's services, so all targets run first.
        runs = {target[0]: _run(workspace, target[1], deadline) for target in targets if target}
        return Evidence.combined(logged_evidence(workspace, file, *run) for file, run in runs.items())


def _run(workspace: Workspace, target: str, deadline: float) -> tuple[Completed, str]:
    # The log file is the only report of stable Rust that does not share stdout with the solution.
    report = f"{workspace.session.temp}/{foreign.new_name()}"
    argv = ["cargo", "test", "--offline", "--message-format=short", f"--test={target}", "--", "--logfile", report]
    return workspace.run(argv, seconds=deadline - time.monotonic()), report


def logged_evidence(workspace: Workspace, file: str, done: Completed, report: str) -> Evidence:
    try:
        logged = _LOGGED.findall(foreign.read_report(workspace, report).decode(errors="replace"))
    except ValueError:
        logged = []
    parts = re.split(r"^---- (\S+) stdout ----$", done.stdout.rpartition("\nfailures:\n")[0], flags=re.MULTILINE)
    said = {name: _NOISE.sub("", text) for name, text in zip(parts[1::2], parts[2::2], strict=True)}
    results = [
        (f"{file}::{name}", Result(outcome=_OUTCOMES[word], message=foreign.cause(said.get(name, ""), workspace)))
        for word, name in logged
    ]
    if "\ntest result: " not in done.stdout:  # As with the other runners, a file that is cut short earns nothing.
        why = f"cargo test {foreign.ending(done)} before its last test\n{foreign.complaints(done.stderr)}"
        results = list(foreign.unloaded(file, foreign.cause(why, workspace)).results.items())
    failure = foreign.failure_of(file, done, dict(results))
    return Evidence.of(results, timed_out=done.timed_out, log=done.output, failure=failure)
