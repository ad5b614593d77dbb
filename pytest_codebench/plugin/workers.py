"""xdist. Only workers collect, and remote ones share neither disk nor environment with the controller."""

import json
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import suppress
from typing import Any

import pytest

from ..bench import TrialSpec
from ..core.errors import UsageError
from ..core.record import Isolation, Planned, Record, TrialKey
from ..core.storage import scratch_folder
from ..runs.folder import Shard, append_records, load_run
from ..sandbox.gaps import isolation
from ..trial_log import unrun
from .concurrency import write_alone
from .fixtures import CASE
from .internals import attached, count_as_error, treat_as_popen, worker_output
from .line import ControllerEnd, Files, lay
from .recording import Recording
from .running import describe, failure_text
from .scheduling import ChainScheduling
from .state import State, WorkerInput, is_local, usage_errors

_SECONDS_TO_STOP = 10


class WorkerSide:
    def __init__(self, state: State, handed: WorkerInput) -> None:
        self.state, self._channel, self._finished = state, handed.channel, False
        lay(handed.work, state.folder)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._stop)
            signal.signal(signal.SIGTERM, self._stop)
        threading.Thread(target=self._end_with_controller, daemon=True).start()

    def _stop(self, *_: object) -> None:
        """Only once: the terminal and the controller may both ask, and the clean-up must not be cut short."""
        if not self._finished:
            self._finished = True
            raise KeyboardInterrupt

    def _end_with_controller(self) -> None:
        """A worker whose controller is stopped or killed would go on spending. Its sandboxes end when it does."""
        with suppress(EOFError):
            self._channel.receive()
        if not self._finished:
            os.kill(os.getpid(), signal.SIGTERM)
            time.sleep(_SECONDS_TO_STOP)
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._finished = True
        self._channel.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Sent before xdist sends the node ids, and so before anything is scheduled."""
        cases = {item.nodeid: item.stash[CASE] for item in session.items if CASE in item.stash}
        plan = {node: [case.planned.model_dump(mode="json"), repr(case.unit)] for node, case in cases.items()}
        shard = self.state.shard.model_dump() if self.state.shard else None
        gaps = None
        with suppress(UsageError):  # Its trials will say so.
            gaps = isolation(self.state.bench.sandbox).model_dump() if self.state.is_remote and plan else None
        self._channel.send(json.dumps([plan, shard, gaps]))


class ControllerSide:
    def __init__(self, state: State, recording: Recording) -> None:
        self.state, self.recording = state, recording
        self.plan: dict[str, Planned] = {}
        self.chain_of: dict[str, str] = {}
        self._channels: dict[Any, Any] = {}
        self._lines: dict[Any, ControllerEnd] = {}
        self._saved: dict[TrialKey, Record] = {}
        """The last record of each trial that a remote worker sent."""
        self._alone: Counter[str] = Counter()
        self._crash: pytest.TestReport | None = None
        self._failed_installs = state.cleanup.enter_context(scratch_folder())

    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        treat_as_popen(gateway.spec, is_local(str(gateway.spec)))

    def pytest_configure_node(self, node: Any) -> None:
        state, remote = self.state, not is_local(str(node.gateway.spec))
        self._channels[node] = node.gateway.newchannel()
        self._lines[node] = ControllerEnd(node.gateway.newchannel(), state.bench.budget, state.folder, self._saved)
        done = list(state.finished.values())
        handed = WorkerInput(
            channel=self._channels[node],
            line=self._lines[node].channel,
            options=dict(state.options.given),
            models=[contestant.settings.model for contestant in state.contestants],
            remote=remote,
            folder=str(state.folder),
            failed_installs=str(self._failed_installs),
            planned=[tuple(key) for key in state.planned_before],
            done=[record.model_dump(mode="json") for record in done],
            work=self._linked_work(done) if remote else {},
        )
        node.workerinput["codebench"] = vars(handed)

    def _linked_work(self, records: Iterable[Record]) -> Files:
        folder, names = self.state.folder, [f"{record.folder}/work.zip" for record in records if self._has_chains]
        return {name: (folder / name).read_bytes() for name in names if (folder / name).exists()}

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """Others take over a dead worker's items, and must not run those again that it finished but never reported."""
        treat_as_popen(node.gateway.spec, True)  # Its replacement is started in the same way.
        self._alone.update(worker_output(node).get("codebench_alone", {}))
        if error and self.plan:
            self.state.remember(load_run(self.state.folder).records)
            done = list(self.state.finished.values())
            for other in self._lines.keys() - {node}:
                self._lines[other].tell_finished(
                    done, {} if is_local(str(other.gateway.spec)) else self._linked_work(done)
                )

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Stop the workers now, and wait for them, so that the summary has all that they spent."""
        if excinfo.type is not KeyboardInterrupt:  # xdist ends a run with -x by a subclass, once its workers are done.
            return
        for channel in self._channels.values():
            with suppress(OSError):
                channel.send("stop")
        for channel in self._channels.values():
            with suppress(OSError, EOFError):
                channel.waitclose(_SECONDS_TO_STOP)

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        concurrency = self.state.options.concurrency
        return ChainScheduling(config, log, self.chain_of, concurrency) if self._has_chains or concurrency > 1 else None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        write_alone(self._alone, terminalreporter)

    @property
    def _has_chains(self) -> bool:
        tasks = (loaded.task for suite in self.state.suites.all for loaded in suite.tasks)
        return bool(self.state.options.continuous or any(task.after is not None for task in tasks))

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        plan, shard, gaps = json.loads(self._channels[node].receive(60))
        if not self.plan:
            self.plan = {key: Planned.model_validate(planned) for key, (planned, _) in plan.items()}
            self.chain_of |= {key: unit for key, (_, unit) in plan.items()}
            with usage_errors():
                self.recording.begin(self.plan.values(), shard and Shard(**shard))
        if gaps:
            self.recording.add_isolation(Isolation(**gaps))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        if trouble := next((line.trouble for line in self._lines.values() if line.trouble), None):
            pytest.exit(f"cannot write to {self.state.folder}: {trouble.strerror}. Make room, then use --resume.")
        sent = self._saved and attached(report).get("codebench")
        if sent and (saved := self._saved.get(Record.model_validate(sent).key)):
            attached(report)["codebench"] = saved.model_dump(mode="json")
        yield
        if report is self._crash:  # JUnit takes a test's properties from its teardown, which a dead worker never sends.
            said = {"user_properties": report.user_properties, "node": attached(report)["node"]}
            teardown = pytest.TestReport(report.nodeid, report.location, {}, "passed", None, "teardown", **said)
            self.state.config.hook.pytest_runtest_logreport(report=teardown)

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
