"""The trial that a test item is, before it runs."""

import inspect
import threading
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..agents.lineup import Contestant, as_agent
from ..bench import TrialSpec
from ..core.record import Planned, Record, TrialKey
from ..sandbox.workspace import Workspace
from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.sources import starting_files
from ..tasks.suite import LoadedTask
from ..verify.base import Verifier
from ..verify.build import All, build_verifier
from .state import State

if TYPE_CHECKING:
    from .scripted import Script


def source_of(function: Any) -> str:
    """A Python test's source stands in for its task's prompt, so that editing it changes the task."""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return ""


@dataclass(frozen=True)
class Entry:
    """The parameter of our one hidden fixture: one cell of the matrix."""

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
    record: Record | None = None
    ran_ahead: bool = False
    """Its record was made before its item's turn, under --concurrency."""
    output: dict[str, list[str]] = field(default_factory=dict)
    fault: BaseException | None = None
    """What it printed and what it raised meanwhile."""
    _held: ExitStack | None = None
    _own_verifier: Verifier | None = None
    _script: "Script | None" = field(default=None, repr=False)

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

    def hold(self, resource: Any) -> Any:
        self._held = self._held or ExitStack()
        return self._held.enter_context(resource)

    def release(self) -> None:
        held, self._held, self._own_verifier, self._script = self._held, None, None, None
        if held:
            held.close()

    def draft(self, task: Task) -> Workspace:
        """A workspace for fixtures to add to, apart from the trial's own."""

        def open_session(files: trees.Tree) -> Any:
            plain = task.model_copy(update={"workdir": None})
            return self.hold(self.spec.bench.stage(plain, self.spec.suite, threading.Event())).open(files).session

        return Workspace(lambda: starting_files(task, self.spec.loaded.file), open_session)

    def verifier(self, task: Task) -> Verifier:
        self._own_verifier = build_verifier(task.verify, self.spec.bench.registry)
        return self._own_verifier

    def script(self, task: Task) -> "Script":
        from .scripted import Script

        self._script = self._script or Script(self, task)
        return self._script

    def with_agent(self, spec: TrialSpec, agent: Any) -> TrialSpec:
        if agent is (own := spec.contestant).agent:
            return spec
        return replace(spec, contestant=Contestant(own.settings, as_agent(agent, "codebench_agent"), own.label))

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
