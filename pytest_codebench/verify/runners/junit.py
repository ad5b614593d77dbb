"""`junit: {command: [...]}`: any test runner that writes a JUnit report."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree

from ...core.errors import TrialError
from ...core.text import decode, printable, shorten
from ...tasks import tree as trees
from .. import trust
from ..base import Evidence, Result, VerifyContext
from . import foreign

_USAGE = "write junit: {command: [PROGRAM, ...], tests: [PATH, ...]}, with {junit} where the report's path goes"
_PROLOG = re.compile(r"<\?xml[^<>]*>|<!DOCTYPE[^<>\[]*>|\ufeff")
_EIGHT_BIT = re.compile(rb"(?i)<\?xml[^>]*encoding=.(iso-8859-(?:15|[1-9])|windows-125[0-8])\b")
_REFERENCE = re.compile(r"&(?:(?:amp|lt|gt|quot|apos);|#(\d{1,7});|#x([0-9a-fA-F]{1,6});)?")


class JUnitVerifier:
    def __init__(self, argument: Any) -> None:
        known = isinstance(argument, dict) and argument.keys() <= {"command", "tests"}
        command = argument.get("command") if known else None
        if not isinstance(command, list) or not any("{junit}" in str(word) for word in command):
            raise ValueError(_USAGE)
        self.command = [str(word) for word in command]
        self.tests = foreign.paths_of(argument.get("tests"), ())
        self.requires = tuple(word for word in self.command[:1] if re.fullmatch(r"[\w+.-]+", word))

    def verify(self, context: VerifyContext) -> Evidence:
        program, tests = self.command[0], trust.for_command(context, self.command, runs_tests=not self.tests)
        files = trust.restored(context, lambda path: tests(path) or trees.matches(path, [program, *self.tests]))
        workspace = context.open(files)
        # The exit code of the run itself could not say this: the solution may exit with 127 too.
        if not self.requires and workspace.run(["sh", "-c", '[ -x "$0" ]', program]).code != 0:
            raise TrialError("runner", f"the test runner {program} does not exist or is not executable")
        report = f"{workspace.session.temp}/{foreign.new_name()}.xml"
        done = workspace.run([word.replace("{junit}", report) for word in self.command], seconds=context.seconds)
        try:
            cases = parse(foreign.read_report(workspace, report), partial(foreign.cause, workspace=workspace))
        except (ValueError, ElementTree.ParseError, RecursionError) as error:
            why = f"{program} {foreign.ending(done)}, and its report cannot be read: {error}"
            cases = foreign.unloaded("", foreign.cause(f"{why}\n{foreign.complaints(done.output)}", workspace))
        failure = foreign.failure_of(program, done, cases.results)
        return Evidence(results=cases.results, timed_out=done.timed_out, log=done.output, failure=failure)


def parse(report: bytes, clean: Callable[[str], str] = str) -> Evidence:
    """One report, or several end to end. Inside our own root none can declare entities."""
    if not report.strip():
        raise ValueError("it wrote none")
    declared = _EIGHT_BIT.match(report)
    text = decode(report, "replace", declared[1].decode() if declared else None)
    text = _REFERENCE.sub(_allowed_reference, printable(_PROLOG.sub("", text)))
    return Evidence.of(_cases(ElementTree.fromstring(f"<reports>{text}</reports>"), "", (), clean))


def _allowed_reference(found: re.Match[str]) -> str:
    """Runners leave in bare ampersands, and references to characters that XML forbids."""
    if not found.lastindex:
        return "&amp;" if found[0] == "&" else found[0]
    code = int(found[1]) if found[1] else int(found[2], 16)
    allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000
    return found[0] if allowed else "\ufffd"


def _cases(
    parent: ElementTree.Element, file: str, suites: tuple[str, ...], clean: Callable[[str], str]
) -> Iterator[tuple[str, Result]]:
    for element in parent:
        name, own_file = element.get("name", ""), element.get("file", file)
        if element.tag != "testcase":
            yield from _cases(element, own_file, (*suites, name) if element.tag == "testsuite" else suites, clean)
        elif name:  # pytest writes a nameless case, which "passes", when it is told to exit.
            place = dict.fromkeys(filter(None, (own_file, *suites, element.get("classname"))))
            yield clean(shorten("::".join([*place, name]), 1000)), _result(element, clean)


def _result(case: ElementTree.Element, clean: Callable[[str], str]) -> Result:
    for fault in (*case.findall("failure"), *case.findall("error")):
        # The text below its first line is usually a traceback, with the test's source.
        return Result(
            outcome="failed", message=clean(fault.get("message") or (fault.text or "").strip().split("\n")[0])
        )
    status = case.get("status", "run").lower()
    if case.find("skipped") is not None or status in ("notrun", "disabled", "skipped"):
        return Result(outcome="skipped")
    return Result(outcome="failed" if status.startswith("fail") else "passed")
