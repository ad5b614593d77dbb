"""Running a trial as an item's call phase, and turning its record into pytest's report."""

import inspect
import json
import os
import threading
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pytest

from ..bench import Link, TrialSpec
from ..core.errors import CodebenchError
from ..core.record import Record, TrialKey
from ..core.sink import Sink
from ..core.text import printable, shorten
from ..core.usage import NO_USAGE
from ..runs.folder import STARTED_FILE, append_records, load_run, new_trial_folder, with_folder
from ..runs.work import load_work
from ..tasks.suite import LoadedTask
from ..trial import run_trial, unrun
from ..verify.base import Work
from .cases import Case
from .fixtures import CASE, TRIAL_FIXTURES
from .state import State

_SIGNATURE = inspect.Signature([inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in TRIAL_FIXTURES])


def trial_function() -> Callable[..., None]:
    """A fresh function for each task: pytest keeps marks and parameters on it."""

    def trial(**fixtures: Any) -> None:
        """Never called: `Running.pytest_pyfunc_call` takes the call. Its signature names the fixtures."""

    vars(trial)["__signature__"] = _SIGNATURE
    return trial


def new_sink(case: Case) -> Sink:
    state = case.state
    alone = state.options.concurrency == 1 and not state.is_worker
    echo = alone and state.config.getoption("capture") == "no"
    return Sink(new_trial_folder(state.folder, case.planned.key), state.redact, echo=echo)


def settle(case: Case, record: Record, sink: Sink | None = None) -> None:
    """Put the record on disk at once, from whichever process or thread made it."""
    state = case.state
    case.record = record = with_folder(record, sink.folder if sink else None, **vars(case.planned))
    state.remember([record])
    try:
        if not state.is_remote:
            append_records(state.folder, [record])
    except OSError as error:
        state.unwritable = f"cannot write to {state.folder}: {error.strerror}. Make room, then use --resume."


class Running:
    def __init__(self, state: State) -> None:
        self.state = state
        self.cancel = threading.Event()

    def run(self, case: Case, spec: TrialSpec) -> None:
        """Thread-safe. Raises Cancelled, or leaves the record on the case."""
        if earlier := self.state.finished.get(case.planned.key):
            case.record = earlier
            return
        sink = new_sink(case)
        if announcements := os.environ.get(STARTED_FILE):
            with open(announcements, "ab", buffering=0) as file:
                file.write(f"{json.dumps(case.planned.key._asdict())}\n".encode())
        try:
            spec = replace(spec, earlier=tuple(map(self._link, case.chain, case.earlier)))
        except CodebenchError as error:
            settle(case, unrun(spec, "setup", str(error)))
        else:
            settle(case, run_trial(spec, self.cancel, sink), sink)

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
        if case.scripted:
            case.record = self.state.finished.get(case.planned.key)
        elif not case.ran_ahead:
            case.record = None
            self.run(case, case.as_set_up(pyfuncitem.funcargs))
        for section, pieces in case.output.items():
            pyfuncitem.add_report_section("call", section, "".join(pieces))
        if case.fault:
            raise case.fault
        if case.record is None:
            return None
        if case.record.verdict == "skipped":
            pytest.skip(printable(case.record.detail))
        if case.record.verdict != "pass":
            pytest.fail(failure_text(case.record), pytrace=False)
        return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        case = item.stash.get(CASE, None)
        if case is None or call.when == "teardown" or not self.state.spends or self.state.rehearsing:
            return report
        if call.when == "setup":
            if report.passed:
                return report
            case.record = self.state.finished.get(case.planned.key)
        if not (ours := case.record is not None):
            self._conclude(case, call, report)
        assert case.record
        if case.ran_ahead:
            report.duration, report.start = case.record.seconds, report.stop - case.record.seconds
        case.ran_ahead, case.fault, case.output = False, None, {}
        report.sections[:] = [(title, printable(self.state.redact(text))) for title, text in report.sections]
        describe(report, case.record)
        item.user_properties[:] = report.user_properties
        if case.record.verdict in ("error", "insufficient", "fail") and not hasattr(report, "wasxfail"):
            if ours or not call.excinfo or call.excinfo.errisinstance(CodebenchError):  # Else it is the user's code.
                report.longrepr = failure_text(case.record)
            report.outcome = "failed"
        if case.record.verdict == "error" and report.failed:
            report.when = "setup"  # That is how pytest and JUnit tell an error from a failure.
        case.record = None
        return report

    def _conclude(self, case: Case, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        """The record of an item that `run` did not see through: a Python test, a skip, or a fault around the trial."""
        error = call.excinfo.value if call.excinfo else None
        if case.scripted and call.when == "call":
            script = case.script(case.spec.task)
            settle(case, script.conclude(error), script.sink)
        elif report.skipped:
            settle(case, case.planned.ended("skipped", "marked", detail=self.state.redact(str(error)), usage=NO_USAGE))
        else:
            said = self.state.redact(f"{type(error).__name__}: {error}")
            settle(case, unrun(case.spec, "setup" if call.when == "setup" else "crash", said))


def failure_text(record: Record) -> str:
    """Starts with the verdict and score, since some CI servers show nothing but this."""
    head = f"{record.verdict}: {record.reason}"
    if record.score is not None:
        head += f", score {record.tests.passed}/{record.tests.total} ({record.score:.0%})"
    head += "".join(f" [{note}]" for note in record.notes if " " not in note)
    return printable(f"{head}\n{shorten(record.detail, 10_000)}")


def describe(report: pytest.TestReport, record: Record) -> None:
    """Only JSON-safe values, which xdist can send."""
    vars(report)["codebench"] = whole = record.model_dump(mode="json")
    usage = {f"{name}_tokens" if name != "cost" else name: value for name, value in whole["usage"].items()}
    tests = {"tests_passed": record.tests.passed, "tests_total": record.tests.total}
    said = {name: whole[name] for name in ("agent", "model", "verdict", "reason", "score", "stop", "turns", "sandbox")}
    ours = {name: _property(name, str(value)) for name, value in (said | tests | usage).items() if value is not None}
    report.user_properties = [*(each for each in report.user_properties if each[0] not in ours), *ours.values()]


@lru_cache(maxsize=1024)
def _property(name: str, value: str) -> tuple[str, str]:
    """Shared, since pytest keeps every report and most values repeat."""
    return name, printable(value)
