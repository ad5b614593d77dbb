"""`jest: [paths]`: the task's own Jest, with the task's own configuration."""

import posixpath
import re
from typing import Any

from pydantic import BaseModel, Field

from ...core.errors import TrialError
from ...core.text import printable
from ...environment.workspace import Workspace
from ...tasks import tree as trees
from .. import trust
from ..base import Evidence, Outcome, Result, VerifyContext
from . import foreign

_INSTALLED = "node_modules/.bin/jest"
_SETTINGS = re.compile(r"(.*/)?(package\.json|(jest|babel)\.[^/]*|\.babelrc[^/]*|__(mocks|snapshots)__/.*)")
_TEST_FILE = re.compile(r"(?!(.*/)?node_modules/)(.*[./](test|spec)|(.*/)?__tests__/.*)\.[cm]?[jt]sx?")
_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_SOURCE = re.compile(r"^ *(at |(> *)?\d* *\|).*\n?|^\s*\n", re.MULTILINE)


class _Case(BaseModel):
    title: str
    status: str
    suites: list[str] = Field(alias="ancestorTitles")
    failures: list[str] = Field(alias="failureMessages")


class _File(BaseModel):
    name: str
    message: str
    cases: list[_Case] = Field(alias="assertionResults")


class _Report(BaseModel):
    files: list[_File] = Field(alias="testResults")


class JestVerifier:
    requires = ("node",)

    def __init__(self, argument: Any) -> None:
        self.paths = foreign.paths_of(argument)

    def verify(self, context: VerifyContext) -> Evidence:
        canary = foreign.new_name()
        tests = [path for path in context.original if _TEST_FILE.fullmatch(path) and foreign.selected(path, self.paths)]
        if not tests:
            return Evidence()
        material = trust.test_material(context, [*self.paths, *tests])
        files = trust.restored(context, lambda path: material(path) or bool(_SETTINGS.fullmatch(path)))
        last = f'\n;test("{canary}", () => {{ expect(1).toBe(2); }});\n'.encode()
        workspace = context.open({**files, **{path: trees.file_entry(files[path].read() + last) for path in tests}})
        program = _INSTALLED if _INSTALLED in context.original or "node_modules" in context.original else "jest"
        if workspace.run(["sh", "-c", 'command -v "$0"', program]).code != 0:
            raise TrialError("runner", "this task needs Jest: install it in the task's `setup`, or put it on PATH")
        report = f"{workspace.session.temp}/{foreign.new_name()}.json"
        options = ["--ci", "--runInBand", "--forceExit", "--json", f"--outputFile={report}", "--runTestsByPath"]
        done = workspace.run([program, *options, *(f"./{path}" for path in tests)], seconds=context.seconds)
        try:
            ran = _Report.model_validate_json(foreign.read_report(workspace, report)).files
            parts = [_evidence(file, canary, workspace) for file in ran]
        except ValueError:
            parts = [foreign.unloaded("", f"jest {foreign.ending(done)} and left no report that can be read")]
        gate = re.search(r"(?m)^Jest: .*threshold.*", printable(done.output))
        whole = Evidence(timed_out=done.timed_out, log=done.output, failure=gate[0] if gate else None)
        return Evidence.combined([*parts, whole])


def _evidence(file: _File, canary: str, workspace: Workspace) -> Evidence:
    def message(text: str) -> str:
        return foreign.cause(_SOURCE.sub("", printable(text)), workspace)

    results = Evidence.of(
        (
            "::".join([*case.suites, case.title]),
            Result(outcome=_OUTCOMES.get(case.status, "skipped"), message=message("\n".join(case.failures))),
        )
        for case in file.cases
    )
    path = posixpath.relpath(file.name, workspace.session.root)
    evidence = foreign.believed(path, results.results, canary, message(file.message) or "its last test did not run")
    _, broke, why = file.message.partition("Test suite failed to run")  # As it does when an `afterAll` fails.
    return evidence.model_copy(update={"failure": f"{path}: {message(why)}" if broke else None})
