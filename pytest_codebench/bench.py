"""What the trials of a run share, and what one trial is."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar, cast

from .agents.lineup import Contestant
from .core.config import AgentSettings
from .core.errors import CodebenchError, TrialError, UsageError
from .core.process import core_count
from .core.record import Planned
from .core.registry import Registry
from .core.storage import cache_home
from .providers.budget import Budget
from .sandbox.base import Sandbox
from .sandbox.builtin import choose_sandbox
from .sandbox.programs import require
from .sandbox.stage import Access, Stage
from .tasks.model import Dockerfile, Limits, Task
from .tasks.suite import LoadedTask, Suite
from .tasks.tree import Changes
from .verify.base import Verifier, Work

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    """The options that shape every trial."""

    max_turns: int | None = None
    max_tokens: int | None = None
    agent_timeout: float | None = None
    time_factor: float = 1.0
    rounds: int = 1
    retry_errors: int = 1
    keep_workspaces: bool = False
    lesson_pool: Sequence[Path] = ()

    def limits(self, task: Task) -> Limits:
        own, factor = task.limits, self.time_factor
        if (self.max_turns, self.agent_timeout, factor) == (None, None, 1):
            return own
        seconds = {"seconds": self.agent_timeout or own.seconds}
        seconds |= {"verify_seconds": own.verify_seconds, "setup_seconds": own.setup_seconds}
        scaled = {name: value * factor for name, value in seconds.items()}
        return own.model_copy(update={"turns": self.max_turns or own.turns, **scaled})


@dataclass
class Bench:
    """Safe to share between threads."""

    registry: Registry = field(default_factory=Registry)
    sandbox_name: str = "auto"
    harmless: bool = True
    """Only model-free agents act, so `auto` may fall back to no sandbox."""
    settings: Settings = field(default_factory=Settings)
    budget: Budget = field(default_factory=Budget)
    hidden: tuple[Path, ...] = field(default_factory=lambda: (Path.cwd(),))
    """The project, the suites and the run folder. The home folder and our cache are always hidden."""
    judge: AgentSettings | None = None
    cores: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(core_count()))
    _cache: Path = field(default_factory=cache_home)
    _known: dict[object, object] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @cached_property
    def sandbox(self) -> Sandbox:
        """Raises UsageError if none works."""
        return choose_sandbox(self.sandbox_name, self.registry, harmless=self.harmless)

    def sandbox_for(self, task: Task) -> Sandbox:
        if self.sandbox.runs_images or not (task.workdir or isinstance(task.image, Dockerfile)):
            return self.sandbox
        if self.sandbox_name != "auto":
            raise TrialError(
                "runner", f"this task runs in its own image, which --sandbox={self.sandbox_name} cannot do"
            )
        return self._once("container", lambda: choose_sandbox("auto", self.registry, needs_image=True))

    def stage(self, task: Task, suite: Suite, cancel: threading.Event, access: Access | None = None) -> Stage:
        outside = {path for path in task.local_paths() if not path.is_relative_to(suite.folder)}
        hidden = (*self.hidden, self._cache, suite.folder, *sorted(outside))
        return Stage(self.sandbox_for(task), task, hidden, cancel, access)

    def versions(self, stage: Stage, verifier: Verifier) -> list[str]:
        """Of the programs that the stage's task and its verifier need. Raises TrialError for one that is missing."""
        task = stage.task
        wanted = (*task.requires, *getattr(verifier, "requires", ()), *["git"] * task.git)
        place = (stage.sandbox.name, stage.sandbox.runs_images and task.image, task.requirements)
        return [self._once((place, each), partial(_require, each, stage)) for each in wanted]

    def _once(self, key: object, find: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._known:
                try:
                    self._known[key] = find()
                except (TrialError, UsageError) as error:
                    self._known[key] = error if isinstance(error, TrialError) else TrialError("runner", str(error))
        if isinstance(found := self._known[key], CodebenchError):
            raise found.with_traceback(None)
        return cast(T, found)


def _require(wanted: str, stage: Stage) -> str:
    return require(wanted, stage.open({}))


@dataclass(frozen=True)
class Link:
    """An earlier trial of the same chain."""

    loaded: LoadedTask
    work: Work | None = None
    """None stands for the reference's."""


@dataclass(frozen=True)
class TrialSpec:
    bench: Bench
    suite: Suite
    loaded: LoadedTask
    contestant: Contestant
    attempt: int = 1
    variant: str | None = None
    earlier: tuple[Link, ...] = ()
    verifier: Verifier | None = None
    """In place of the task's own."""
    extra: Changes = field(default_factory=dict)
    """Laid over the task's workspace."""
    saved: Work | None = None
    """Grade this, and run no agent."""

    @property
    def task(self) -> Task:
        return self.loaded.task

    def planned(self, after: str | None = None) -> Planned:
        task, settings = self.task, self.contestant.settings
        return Planned(
            suite=self.suite.name,
            task=task.id,
            agent=settings.name,
            model=settings.model,
            variant=self.variant,
            attempt=self.attempt,
            task_hash=self.loaded.hash,
            agent_hash=self.contestant.hash,
            scoring=self.suite.settings.scoring,
            tier=task.tier,
            kind=task.kind,
            mode=task.mode,
            tags=task.tags,
            after=after or (self.earlier[-1].loaded.task.id if self.earlier else None),
        )
