"""`node: [paths]`: tests written for Node's own runner."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Json, TypeAdapter, ValidationError

from .. import trust
from ..base import Evidence, Result, VerifyContext
from ..scripts import runner_script
from . import foreign

_SCRIPT = re.compile(r"(?!(.*/)?node_modules/).*\.[cm]?[jt]s")
_NAMED_AS_TEST = re.compile(r"(.*/)?(test(-[^/]*)?|[^/]*[._-](test|spec))\.\w+")
_GRACE = 10  # Seconds for the runner to report after it has ended a file that ran out of time.


class _Event(BaseModel, frozen=True):
    kind: Literal["start", "passed", "failed", "skipped", "broken", "tampering"]
    name: str
    message: str
    nesting: int
    suite: bool


class _FileRun(BaseModel, frozen=True):
    file: str
    events: list[Json[_Event]]
    late: bool
    status: str


_REPORT = TypeAdapter(list[_FileRun])


class NodeVerifier:
    requires = ("node>=20",)

    def __init__(self, argument: Any) -> None:
        self.paths = foreign.paths_of(argument)

    def verify(self, context: VerifyContext) -> Evidence:
        files, secret, canary = sorted(self._test_files(context)), foreign.new_name(), foreign.new_name()
        workspace = context.open(trust.restored(context, trust.test_material(context, [*self.paths, *files])))
        job = {"files": files, "secret": secret, "canary": canary, "seconds": context.seconds}
        done = workspace.run(
            ["node", "--input-type=commonjs", "-e", runner_script("node_main.cjs")],
            seconds=context.seconds + _GRACE,
            stdin=json.dumps(job | {"script": runner_script("node_file.cjs")}),
            max_output=foreign.MAX_REPORT,
        )
        try:
            runs = _REPORT.validate_json(done.stdout.partition(secret)[2].partition("\n")[0])
            parts = [_evidence(run, canary, partial(foreign.cause, workspace=workspace)) for run in runs]
        except ValidationError:
            parts = [foreign.unloaded("", f"node {foreign.ending(done)} and left no report that can be read")]
        return Evidence.combined([*parts, Evidence(timed_out=done.timed_out, log=foreign.log_of(done.stderr))])

    def _test_files(self, context: VerifyContext) -> Iterator[str]:
        for path, entry in context.original.items():
            if entry.kind == "file" and _SCRIPT.fullmatch(path) and foreign.selected(path, self.paths):
                named = path in self.paths or _NAMED_AS_TEST.fullmatch(path)
                if named or (trust.looks_like_test(path) and b"node:test" in entry.read()):
                    yield path


def _evidence(run: _FileRun, canary: str, clean: Callable[[str], str]) -> Evidence:
    if replaced := next((event.name for event in run.events if event.kind == "tampering"), None):
        return Evidence(tampering=f"The solution replaced Node's {replaced} in {run.file}.")
    if broken := next((event for event in run.events if event.kind == "broken"), None):
        return foreign.unloaded(run.file, clean(broken.message))
    how = "ran out of time" if run.late else f"exited with {run.status}"
    results = Evidence.of(_results(run.events, clean)).results
    evidence = foreign.believed(run.file, results, canary, f"node {how} before the file's tests were over")
    unexplained = run.status != "0" and all(each.outcome != "failed" for each in evidence.results.values())
    failure = f"node {how} after the tests of {run.file}" if unexplained else None
    return evidence.model_copy(update={"timed_out": run.late, "failure": failure})


def _results(events: list[_Event], clean: Callable[[str], str]) -> list[tuple[str, Result]]:
    """Node starts each test after those around it, and ends it before them."""
    results: list[tuple[str, Result]] = []
    around: list[tuple[str, int]] = []
    for event in events:
        if event.kind == "start":
            around[event.nesting :] = [(event.name, len(results))]
        elif event.kind in ("passed", "failed", "skipped"):
            result = Result(outcome=event.kind, message=clean(event.message))
            if not event.suite:
                results.append(("::".join([*(name for name, _ in around[: event.nesting]), event.name]), result))
            elif (event.message or event.kind == "skipped") and event.nesting < len(around):
                first = around[event.nesting][1]  # The suite's own hook or mark holds for all of its tests.
                results[first:] = [(name, result) for name, _ in results[first:]]
    return results
