"""The trial that a test item is, before it runs."""

import inspect
import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from ..agents.lineup import Contestant, as_agent
from ..bench import TaskSpec, TrialSpec
from ..core.record import Planned, Record, TrialKey
from ..core.sink import Sink
from ..environment.snapshot import Snapshot
from ..environment.workspace import Workspace
from ..runs.folder import append_records, new_trial_folder, with_folder
from ..runs.groups import group_of
from ..sandbox.base import Session
from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.sources import starting_files
from ..tasks.suite import LoadedTask
from ..verify.base import Verifier
from ..verify.build import All, build_verifier
from .state import State

T = TypeVar("T")


def source_of(function: Any) -> str:
    """A Python test's source stands in for its task's prompt, so that editing it changes the task."""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


@dataclass(frozen=True)
class Cell:
    """The parameter of our one hidden fixture: one cell of the matrix of agents, attempts and arms."""

    contestant: Contestant
    attempt: int
    arm: str | None
    id: str


@dataclass(eq=False)
class Case:
    state: State
    spec: TrialSpec
    number: int
    """Its place in the order of collection."""
    chain: tuple[LoadedTask, ...] = ()
    """The tasks that lead up to this one."""
    scripted: bool = False
    """A Python test, which calls the agent and the verifier itself."""
    result: Future[Record] | None = None
    """Its record or fault, until that is reported. Under --concurrency it is there before its item's turn."""
    output: dict[str, list[str]] = field(default_factory=dict)
    """What it printed before that turn."""
    _held: ExitStack | None = None
    _own_verifier: Verifier | None = None

    @cached_property
    def planned(self) -> Planned:
        return self.state.redact.model(self.spec.planned(self.chain[-1].task.id if self.chain else None))

    @property
    def earlier(self) -> list[TrialKey]:
        return [self.planned.key._replace(task=loaded.task.id) for loaded in self.chain]

    @property
    def unit(self) -> TrialKey:
        """Names its chain: the unit of scheduling and sharding."""
        return [*self.earlier, self.planned.key][0]

    def new_sink(self) -> Sink:
        state = self.state
        shown = state.config.getoption("capture") == "no"
        alone = state.options.concurrency == 1 and not state.is_worker
        label = f"{self.planned.task}, {group_of(self.planned).who}" if shown else None
        return Sink(new_trial_folder(state.folder, self.planned.key), state.redact, echo=shown and alone, label=label)

    def settle(self, record: Record, sink: Sink | None = None) -> Record:
        """Put the record on disk at once, from whichever process or thread made it."""
        state = self.state
        record = with_folder(record, sink.folder if sink else None, **vars(self.planned))
        state.remember([record])
        try:
            if state.line and state.is_remote:
                state.line.save(record)
            else:
                append_records(state.folder, [record])
        except OSError as error:
            state.unwritable = f"cannot write to {state.folder}: {error.strerror}. Make room, then use --resume."
        return record

    def hold(self, resource: AbstractContextManager[T]) -> T:
        """Until its item is torn down."""
        self._held = self._held or ExitStack()
        return self._held.enter_context(resource)

    def release(self) -> None:
        held, self._held, self._own_verifier = self._held, None, None
        if held:
            held.close()

    def draft(self, task: Task) -> Workspace:
        """A folder for fixtures to add to, apart from the trial's own workspace."""

        def open_session(files: trees.Tree) -> Session:
            loaded = replace(self.spec.loaded, task=task.model_copy(update={"workdir": None, "container": None}))
            site = TaskSpec(self.spec.bench, self.spec.suite, loaded).site(threading.Event())
            return self.hold(closing(Snapshot(site))).open(files).session

        return Workspace(lambda: starting_files(task, self.spec.loaded.file), open_session, env=task.env)

    def verifier(self, task: Task) -> Verifier:
        self._own_verifier = build_verifier(task.verify, self.spec.bench.registry)
        return self._own_verifier

    def with_agent(self, spec: TrialSpec, agent: Any) -> TrialSpec:
        if agent is (own := spec.contestant).agent:
            return spec
        contestant = Contestant(own.settings, as_agent(agent, "codebench_agent"), own.label, own.ablation, own.variant)
        return replace(spec, contestant=contestant)

    def as_set_up(self, fixtures: dict[str, Any]) -> TrialSpec:
        """The trial with whatever a conftest.py put in place of our fixtures."""
        spec, task = self.with_agent(self.spec, fixtures["codebench_agent"]), fixtures["codebench_task"]
        if task is not spec.task:
            spec = replace(spec, loaded=replace(spec.loaded, task=task))
        if (verifier := fixtures["codebench_verifier"]) is not self._own_verifier:
            spec = replace(spec, verifier=All(tuple(verifier)) if isinstance(verifier, list | tuple) else verifier)
        if (workspace := fixtures["codebench_workspace"]).used:
            spec = replace(spec, extra=trees.difference(workspace.start, trees.in_memory(workspace.files())))
        return spec
