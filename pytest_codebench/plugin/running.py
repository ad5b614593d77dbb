"""Running a trial as an item's call phase, and turning its record into pytest's report."""

import json
import os
import threading
from collections.abc import Generator
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pytest

from ..bench import Link, TrialSpec
from ..core.errors import Cancelled, CodebenchError
from ..core.machine import room_for_trials
from ..core.record import Record, TrialKey
from ..core.text import printable, shorten
from ..core.usage import NO_USAGE
from ..runs import words
from ..runs.folder import STARTED_FILE, load_run
from ..runs.work import load_work
from ..tasks.suite import LoadedTask
from ..trial import run_trial
from ..trial_log import unrun
from ..verify.base import Work
from . import internals
from .cases import Case
from .fixtures import CASE, SCRIPT
from .scripted import Script
from .state import State


class Running:
    def __init__(self, state: State) -> None:
        self.state = state
        self.cancel = threading.Event()
        wanted = state.options.concurrency
        self._room = threading.Semaphore(fit := room_for_trials(wanted))
        if fit < wanted:
            said = f"`ulimit -n` leaves room for {fit} trials at once, not {wanted}; raise its hard limit"
            state.config.issue_config_time_warning(pytest.PytestConfigWarning(said), stacklevel=2)

    def run(self, case: Case, spec: TrialSpec) -> Record:
        """Thread-safe. Raises Cancelled."""
        if earlier := self.state.finished.get(case.planned.key):
            return earlier
        if announcements := os.environ.get(STARTED_FILE):
            with open(announcements, "ab", buffering=0) as file:
                file.write(f"{json.dumps(case.planned.key._asdict())}\n".encode())
        try:
            spec = replace(spec, earlier=tuple(map(self._link, case.chain, case.earlier)))
        except CodebenchError as error:
            return case.settle(unrun(spec, "setup", str(error)))
        with self._room:
            if self.cancel.is_set():
                raise Cancelled
            sink = case.new_sink()
            return case.settle(run_trial(spec, self.cancel, sink), sink)

    def _link(self, loaded: LoadedTask, key: TrialKey) -> Link:
        state = self.state
        if key not in state.finished and state.is_worker and not state.is_remote:
            state.remember(load_run(state.folder).records)  # A worker that crashed may have run it.
        if (record := state.finished.get(key)) is None:
            raise CodebenchError(f"not run: it builds on '{key.task}', which has no result or ended in an error")
        saved = state.folder / (record.folder or "") / "work.zip"
        return Link(loaded, load_work(saved) if saved.exists() or record.verdict != "skipped" else Work())

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        result = yield
        if self.state.unwritable:
            item.session.shouldfail = self.state.unwritable
        return result

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if (case := pyfuncitem.stash.get(CASE, None)) is None:
            return None
        if case.scripted and case.planned.key not in self.state.finished:
            return None
        if case.result is None:
            record = self.run(case, case.spec if case.scripted else case.as_set_up(pyfuncitem.funcargs))
            case.result = Future()
            case.result.set_result(record)
        for section, pieces in case.output.items():
            pyfuncitem.add_report_section("call", section, "".join(pieces))
        record = case.result.result()
        if record.verdict == "skipped":
            pytest.skip(printable(record.detail))
        if record.verdict != "pass":
            pytest.fail(failure_text(record), pytrace=False)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        case = item.stash.get(CASE, None)
        if case is None or call.when == "teardown" or not self.state.spends or self.state.rehearsing:
            return report
        if call.when == "setup" and report.passed:
            return report
        result, case.result, case.output = case.result, None, {}
        ours = result.result() if result and not result.exception() else self.state.finished.get(case.planned.key)
        record = ours or self._conclude(item, case, call, report)
        if result and self.state.options.concurrency > 1:
            report.duration, report.start = record.seconds, report.stop - record.seconds
        report.sections[:] = [(title, printable(self.state.redact(text))) for title, text in report.sections]
        describe(report, record)
        item.user_properties[:] = report.user_properties
        if record.verdict in ("error", "insufficient", "fail") and not internals.is_xfail(report):
            if ours or not call.excinfo or call.excinfo.errisinstance(CodebenchError):  # Else it is the user's code.
                report.longrepr = failure_text(record)
            report.outcome = "failed"
        if record.verdict == "error" and report.failed:
            internals.count_as_error(report)
        return report

    def _conclude(
        self, item: pytest.Item, case: Case, call: pytest.CallInfo[None], report: pytest.TestReport
    ) -> Record:
        """The record of an item that `run` did not see through: a Python test, a skip, or a fault around the trial."""
        error, redact = call.excinfo.value if call.excinfo else None, self.state.redact
        if case.scripted and call.when == "call":
            return (item.stash.get(SCRIPT, None) or Script(case, case.spec.task)).conclude(error)
        if report.skipped:
            return case.settle(case.planned.ended("skipped", "marked", detail=redact(str(error)), usage=NO_USAGE))
        cause = redact(f"{type(error).__name__}: {error}")
        return case.settle(unrun(case.spec, "setup" if call.when == "setup" else "crash", cause))


def failure_text(record: Record) -> str:
    """Starts with the verdict and score, since some CI servers show nothing but this."""
    head = f"{record.verdict}: {record.reason}"
    if record.score is not None:
        head += f", score {record.tests.passed}/{record.tests.total} ({record.score:.0%})"
    head += "".join(f" [{note}]" for note in record.notes if " " not in note)
    facts = (words.put_back(record, 20), *map(words.finding, record.suspect))
    lines = (head, *(fact for fact in facts if fact not in record.detail), shorten(record.detail, 10_000))
    return printable("\n".join(lines))


def describe(report: pytest.TestReport, record: Record) -> None:
    """Only JSON-safe values, which xdist can send."""
    internals.attached(report)["codebench"] = whole = record.model_dump(mode="json")
    usage = {f"{name}_tokens" if name != "cost" else name: value for name, value in whole["usage"].items()}
    tests = {"tests_passed": record.tests.passed, "tests_total": record.tests.total}
    said = {name: whole[name] for name in ("agent", "model", "verdict", "reason", "score", "stop", "turns", "sandbox")}
    said |= {
        "diagnosis": " ".join(record.diagnosis) or None,
        "put_back": "; ".join(record.put_back) or None,
        "suspect": "; ".join(map(words.finding, record.suspect)) or None,
    }
    ours = {name: _property(name, str(value)) for name, value in (said | tests | usage).items() if value is not None}
    report.user_properties = [*(each for each in report.user_properties if each[0] not in ours), *ours.values()]


@lru_cache(maxsize=1024)
def _property(name: str, value: str) -> tuple[str, str]:
    """Shared, since pytest keeps every report and most values repeat."""
    return name, printable(value)
