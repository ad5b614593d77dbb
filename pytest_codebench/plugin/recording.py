"""The controller's side of a run: its folder, the header, the summary, and the exit code."""

import os
import shutil
import signal
import threading
from collections.abc import Generator, Iterable
from contextlib import nullcontext
from typing import Any

import pytest

from ..core.errors import FileError, UsageError
from ..core.record import Isolation, Planned
from ..core.storage import locked
from ..core.text import printable, without_login
from ..runs.describing import new_run_info, suite_info
from ..runs.folder import Run, Shard, create_run, load_run, save_info
from ..runs.gates import GateResult, Gates
from ..runs.resume import check_agents, check_tasks_unchanged
from ..sandbox.builtin import described
from ..sandbox.gaps import isolation
from . import internals
from .fixtures import CASE
from .state import State, is_local, usage_errors

_NOT_SAVED = ("run_dir", "resume", "concurrency", "keep_workspaces", "estimate")


class Recording:
    def __init__(self, state: State) -> None:
        self.state, self.config, options = state, state.config, state.options
        baseline = load_run(state.here / options.baseline) if options.baseline else None
        self.gates = (
            Gates(options.fail_under, baseline, options.max_regressions, options.max_drop, options.max_cost_increase)
            if baseline or options.fail_under is not None
            else None
        )
        self.begun, self._to_do = False, 0
        self.run: Run | None = None
        self.gate: GateResult | None = None
        self.notes: list[str] = []
        self._others_failed = False
        self._passed: dict[str, pytest.TestReport] = {}
        specs = self.config.getoption("tx", None) or ["popen"]
        self.sandbox = state.bench.sandbox if any(map(is_local, specs)) else None
        agents = state.redact.deep([each.settings.public() for each in state.contestants])
        if state.resumed:
            check_agents(state.resumed, agents, [each.hash for each in state.contestants])
            tasks = ((suite.name, loaded.task.id, loaded.hash) for suite in state.suites.all for loaded in suite.tasks)
            check_tasks_unchanged(state.resumed, tasks)
            self._claim()
        elif (state.folder / "run.json").exists() or (state.folder / "results.jsonl").exists():
            raise FileError(state.folder, None, "this folder already holds a run; choose another, or use --resume")
        settings = {name: value for name, value in options.given.items() if name not in _NOT_SAVED}
        if (url := settings.get("base_url")) and (public := without_login(url).partition("?")[0]) != url:
            settings |= {"base_url": public, "private_url": True}
        suites = {each.name: suite_info(each, state.suites.sources[each.name]) for each in state.suites.all}
        self.info = new_run_info(state.folder.name, state.redact.deep(settings), agents, suites)
        self.info = self.info.with_isolation([isolation(self.sandbox)] if self.sandbox else [])
        self._in_header = self.info.gaps()
        self._end_on_sigterm()

    def _claim(self) -> None:
        try:
            self.state.cleanup.enter_context(locked(self.state.folder / ".lock", wait=False))
        except OSError as error:
            raise UsageError(f"{self.state.folder} is in use by another run, or cannot be written ({error})") from None

    def _end_on_sigterm(self) -> None:
        """As on Ctrl-C: CI servers cancel a job this way, and its summary is worth having."""
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self.state.cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)

    def begin(self, plan: Iterable[Planned], shard: Shard | None) -> None:
        """Make the run folder, once the trials are known. With none, only a gate or a merge has use for it."""
        state, plan = self.state, tuple(plan)
        if self.begun or not (plan or shard or self.gates or state.resumed):
            return
        try:
            self._open_folder(plan, shard)
        except OSError as error:
            raise FileError(state.folder, None, f"cannot write to the run folder: {error.strerror}") from None
        self.begun, self._to_do = True, len(plan)

    def _open_folder(self, plan: tuple[Planned, ...], shard: Shard | None) -> None:
        state = self.state
        if state.resumed and state.resumed.info.plan:
            check_tasks_unchanged(state.resumed, ((each.suite, each.task, each.task_hash) for each in plan))
            info = state.resumed.info.with_isolation(self.info.isolation)
            save_info(state.folder, info.model_copy(update={"settings": self.info.settings}))
        elif state.resumed:
            save_info(state.folder, self.info.model_copy(update={"plan": plan, "shard": shard}))
        else:
            create_run(state.folder, self.info.model_copy(update={"plan": plan, "shard": shard}))
            self._claim()
        state.bench.budget.begin()

    def add_isolation(self, workers: Isolation) -> None:
        if self.begun and workers not in self.info.isolation:
            self.info = self.info.with_isolation([workers])
            save_info(self.state.folder, load_run(self.state.folder).info.with_isolation([workers]))

    def to_do(self) -> int:
        return self._to_do

    def pytest_report_header(self) -> str:
        agents = ("@".join(filter(None, (each.settings.name, each.settings.model))) for each in self.state.contestants)
        sandbox = described(self.sandbox) if self.sandbox else "chosen by each worker"
        lines = (f"agents: {', '.join(agents)}; sandbox: {sandbox}", *self._in_header)
        return printable(self.state.redact("\n".join(f"codebench: {line}" for line in lines)))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not session.testsfailed or self.config.option.continue_on_collection_errors:
            with usage_errors():
                self.begin((item.stash[CASE].planned for item in session.items if CASE in item.stash), self.state.shard)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._others_failed |= report.failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        record = getattr(report, "codebench", None)
        self._others_failed |= report.failed and record is None
        if record and report.passed:
            self._passed[report.nodeid] = report

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        """pytest keeps every report to the end. By now all plugins have seen this one's record."""
        if report := self._passed.pop(nodeid, None):
            del internals.attached(report)["codebench"]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        """Our summary gives each cause once, so pytest's own section need not repeat it for every trial."""

        def is_ours(report: Any) -> bool:
            return hasattr(report, "codebench") and report.when == "setup" and isinstance(report.longrepr, str)

        with internals.errors_hidden(terminalreporter, is_ours) if self.run else nullcontext():
            yield
        if self.run:
            self._summarize(terminalreporter, self.run)

    def _summarize(self, terminal: Any, run: Run) -> None:
        from ..reports.terminal import render

        terminal.write_sep("=", "codebench")
        width, verbose = shutil.get_terminal_size().columns, self.config.get_verbosity() > 0
        terminal.write_line(render(run, width=width, color=terminal.hasmarkup, verbose=verbose).rstrip("\n"))
        for line in (*self.notes, *(self.gate.lines if self.gate else ())):
            terminal.write_line(printable(line))
        for each in run.info.isolation:  # -q drops the header, and that knows nothing of remote workers.
            if each.daemon or not set(each.lines()) <= set(self._in_header):
                terminal.write_line(printable("\n".join(each.lines())), red=bool(each.daemon), bold=bool(each.daemon))
        shown = os.path.relpath(run.path, self.state.here) if run.path.is_relative_to(self.state.here) else run.path
        terminal.write_line(f"Results: {shown} (open report.html)")
        if len(run.records) < len(run.plan) or any(record.verdict == "error" for record in run.records):
            terminal.write_line(f"To run what is missing or ended in an error: pytest --resume={shown}")

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if not self.begun:
            return
        from ..reports.files import write_reports

        self.state.finished.clear()  # Their memory serves for reading all records back.
        self.run = run = load_run(self.state.folder)
        self.gate = self.gates.decide(run) if self.gates else None
        try:
            write_reports(run, self.gate)
        except OSError as error:
            self.state.unwritable = f"cannot write the reports to {run.path}: {error.strerror}"
        self.notes += filter(None, [self.state.unwritable])
        codes = pytest.ExitCode
        if session.exitstatus == codes.NO_TESTS_COLLECTED and run.info.shard:
            session.exitstatus = codes.OK  # There are more shards than chains.
        elif session.exitstatus in (codes.OK, codes.TESTS_FAILED):
            failed = session.exitstatus != codes.OK or any(
                each.verdict not in ("pass", "skipped") for each in run.records if self.state.resumed
            )
            if self.gate:
                failed = self._others_failed or not self.gate.passed
            session.exitstatus = codes.TESTS_FAILED if failed or self.state.unwritable else codes.OK
