"""xdist. Only workers collect, and remote ones share neither disk nor environment with the controller."""

import json
import os
import signal
import threading
import time
from collections.abc import Generator
from dataclasses import astuple
from pathlib import Path
from typing import Any

import pytest

from ..bench import TrialSpec
from ..core.record import Planned, Record
from ..core.storage import scratch_folder
from ..providers.budget import Caps, Spend
from ..runs.folder import Shard, append_records, load_run, new_trial_folder, with_folder
from ..tasks.tree import inside
from ..trial_log import unrun
from .fixtures import CASE
from .internals import attached, chain_scheduler, count_as_error
from .recording import Recording
from .running import describe, failure_text
from .state import State, WorkerInput, is_local, usage_errors


def _files(folder: Path) -> dict[str, bytes]:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _lay(files: dict[str, bytes], folder: Path) -> None:
    for name, data in files.items():
        (folder / inside(name)).parent.mkdir(parents=True, exist_ok=True)
        (folder / inside(name)).write_bytes(data)


class WorkerSide:
    def __init__(self, state: State, handed: WorkerInput) -> None:
        self.state, self._channel, self._finished = state, handed.channel, False
        _lay(handed.work, state.folder)
        threading.Thread(target=self._end_with_controller, daemon=True).start()

    def _end_with_controller(self) -> None:
        """A worker whose controller was killed would go on spending. Its sandboxes end when it does."""
        try:
            self._channel.waitclose()
        except EOFError:
            if not self._finished:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(10)
                os._exit(1)

    def pytest_sessionfinish(self) -> None:
        self._finished = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Sent before xdist sends the node ids, and so before anything is scheduled."""
        cases = {item.nodeid: item.stash[CASE] for item in session.items if CASE in item.stash}
        plan = {node: [case.planned.model_dump(mode="json"), repr(case.unit)] for node, case in cases.items()}
        shard = self.state.shard.model_dump() if self.state.shard else None
        self._channel.send(json.dumps([plan, shard]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.state.is_remote and (record := getattr(report, "codebench", None)):
            folder = self.state.folder / record["folder"] if record["folder"] else None
            attached(report)["codebench_files"] = _files(folder) if folder else {}
            attached(report)["codebench_spent"] = tuple(self.state.bench.budget.spent())


class ControllerSide:
    def __init__(self, state: State, recording: Recording) -> None:
        self.state, self.recording = state, recording
        self.plan: dict[str, Planned] = {}
        self.chain_of: dict[str, str] = {}
        self._channels: dict[Any, Any] = {}
        self._specs: list[Any] = []
        self._spent_before = state.bench.budget.spent()
        self._charged: dict[Any, Spend] = {}
        self._crash: pytest.TestReport | None = None
        self._failed_installs = state.cleanup.enter_context(scratch_folder())

    def pytest_xdist_setupnodes(self, specs: list[Any]) -> None:
        self._specs = list(specs)

    def pytest_configure_node(self, node: Any) -> None:
        # Caps are either kept in one ledger or split, so one remote worker makes all keep their own.
        state, specs = self.state, self._specs if self.state.caps else [node.gateway.spec]
        remote = not all(is_local(str(spec)) for spec in specs)
        self._channels[node] = node.gateway.newchannel()
        done = list(state.finished.values())
        linked = [f"{record.folder}/work.zip" for record in done if remote and self._has_chains]
        handed = WorkerInput(
            channel=self._channels[node],
            options=dict(state.options.given),
            models=[contestant.settings.model for contestant in state.contestants],
            remote=remote,
            folder=str(state.folder),
            failed_installs=str(self._failed_installs),
            caps=astuple(self._share(len(self._channels) - 1) if remote else state.caps),
            planned=[tuple(key) for key in state.planned_before],
            done=[record.model_dump(mode="json") for record in done],
            work={name: (state.folder / name).read_bytes() for name in linked if (state.folder / name).exists()},
        )
        node.workerinput["codebench"] = vars(handed)

    def _share(self, index: int) -> Caps:
        """A worker that replaces a crashed one gets nothing: what that one had spent is unknown."""
        caps, fresh = astuple(self.state.caps), index < len(self._specs)
        left = [
            None if cap is None else max(0, cap - spent) if fresh else 0
            for cap, spent in zip(caps, self._spent_before, strict=True)
        ]
        return Caps(*left).share(index, len(self._specs))

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        return chain_scheduler(config, log, self.chain_of) if self._has_chains else None

    @property
    def _has_chains(self) -> bool:
        tasks = (loaded.task for suite in self.state.suites.all for loaded in suite.tasks)
        return bool(self.state.options.continuous or any(task.after is not None for task in tasks))

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        plan, shard = json.loads(self._channels[node].receive(60))
        if not self.plan:
            self.plan = {key: Planned.model_validate(planned) for key, (planned, _) in plan.items()}
            self.chain_of |= {key: unit for key, (_, unit) in plan.items()}
            with usage_errors():
                self.recording.begin(self.plan.values(), shard and Shard(**shard))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        if (files := attached(report).pop("codebench_files", None)) is not None:
            self._receive(report, files)
        yield
        if report is self._crash:  # JUnit takes a test's properties from its teardown, which a dead worker never sends.
            said = {"user_properties": report.user_properties, "node": attached(report)["node"]}
            teardown = pytest.TestReport(report.nodeid, report.location, {}, "passed", None, "teardown", **said)
            self.state.config.hook.pytest_runtest_logreport(report=teardown)

    def _receive(self, report: pytest.TestReport, files: dict[str, bytes]) -> None:
        node, spent = attached(report)["node"], Spend(*attached(report).pop("codebench_spent"))
        if spent != (before := self._charged.get(node, Spend())):
            self.state.bench.budget.charge(Spend._make(now - then for now, then in zip(spent, before, strict=True)))
            self._charged[node] = spent
        record, run = Record.model_validate(attached(report)["codebench"]), self.state.folder
        if record.key not in self.state.finished:
            folder = new_trial_folder(run, record.key)
            _lay(files, folder)
            record = with_folder(record, folder)
            append_records(run, [record])
            self.state.remember([record])  # A plugin that reruns the item sends the same record again.
            attached(report)["codebench"] = record.model_dump(mode="json")

    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if (planned := self.plan.get(crashitem)) is None:
            return
        # The worker may have died after it saved the record.
        record = next((each for each in load_run(self.state.folder).records if each.key == planned.key), None)
        if record is None or record.verdict == "error":
            record = self._crashed(planned, f"the xdist worker died during this trial: {report.longrepr}")
            append_records(self.state.folder, [record])
            report.longrepr = failure_text(record)
            describe(report, record)
        count_as_error(report)
        self._crash = report

    def _crashed(self, planned: Planned, why: str) -> Record:
        state = self.state
        for suite in (each for each in state.suites.all if each.name == planned.suite):
            for loaded in (each for each in suite.tasks if each.task.id == planned.task):
                lost = unrun(TrialSpec(state.bench, suite, loaded, state.contestants[0]), "crash", why)
                return lost.model_copy(update=dict(planned))
        return planned.ended("error", "crash", detail=why)
