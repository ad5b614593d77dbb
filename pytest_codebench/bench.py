"""What the trials of a run share, and what one trial is."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from .agents.lineup import Contestant
from .core.config import AgentSettings
from .core.errors import TrialError, UsageError
from .core.once import Once
from .core.process import core_count
from .core.record import Planned
from .core.registry import Registry
from .core.sink import Sink
from .core.storage import cache_home
from .environment.in_place import new_snapshot, snapshot_kind
from .environment.installs import Installs, inputs_of
from .environment.programs import require, toolchain_versions
from .environment.slots import Slots
from .environment.snapshot import Site, Snapshot
from .environment.workspace import Workspace
from .providers.budget import Budget
from .sandbox.base import Sandbox
from .sandbox.builtin import choose_sandbox
from .tasks.model import Dockerfile, Install, Limits, Task
from .tasks.suite import LoadedTask, Suite
from .tasks.tree import Changes, Tree
from .tasks.variables import require as require_variables
from .verify.base import Verifier, Work

LONGEST_DEADLINE = 1_000_000.0
"""Seconds. The system's timers overflow at about twice this."""


def needs_image(task: Task) -> bool:
    return isinstance(task.image, Dockerfile) or not snapshot_kind(task).repeatable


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
    suspect: str = "note"
    """What a suspect pass becomes: with "note" it stays a pass, and with "fail" it fails."""
    pass_env: Sequence[str] = ()

    def limits(self, task: Task) -> Limits:
        own, factor = task.limits, self.time_factor
        if (self.max_turns, self.agent_timeout, factor) == (None, None, 1):
            return own
        seconds = {name: value for name, value in own if name.endswith("seconds")}
        seconds["seconds"] = self.agent_timeout or own.seconds
        scaled = {name: min(value * factor, LONGEST_DEADLINE) for name, value in seconds.items()}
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
    installs: Installs = field(default_factory=Installs)
    slots: Slots = field(default_factory=Slots)
    _once: Once = field(default_factory=Once)

    @property
    def sandbox(self) -> Sandbox:
        """Raises UsageError if none works."""
        choose = partial(choose_sandbox, self.sandbox_name, self.registry, harmless=self.harmless)
        return self._once.get("sandbox", choose)

    def runs_images(self) -> bool:
        return self.sandbox.runs_images

    def sandbox_for(self, task: Task) -> Sandbox:
        if self.sandbox.runs_images or not needs_image(task):
            return self.sandbox
        if self.sandbox_name != "auto":
            raise TrialError(
                "runner", f"this task runs in its own image, which --sandbox={self.sandbox_name} cannot do"
            )
        try:
            return self._once.get("container", partial(choose_sandbox, "auto", self.registry, needs_image=True))
        except UsageError as error:
            raise TrialError("runner", str(error)) from None

    def versions(self, site: Site, verifier: Verifier) -> list[str]:
        """Of the programs that the task and its verifier need. Raises TrialError for one that is missing."""
        wanted = [*site.task.requires, *getattr(verifier, "requires", ())]
        if site.task.git:
            wanted.append("git")
        return [self._probe(site, each, partial(require, each)) for each in wanted]

    def _probe(self, site: Site, question: str, ask: Callable[[Workspace], str]) -> str:
        def answer() -> str:
            with closing(new_snapshot(site)) as snapshot:
                return ask(snapshot.open({}))

        return self._once.get((site.place, question), answer)

    def set_up(self, snapshot: Snapshot, files: Tree, verifier: Verifier, sink: Sink) -> list[str]:
        """Give the snapshot its files, install and setup. Returns what names its programs and packages."""
        site, installed = snapshot.site, None
        versions, base = self.versions(site, verifier), self._once.get(site.place, site.identify)
        warm_up = getattr(verifier, "warm_up", ()) if snapshot.repeatable else ()
        install = site.task.install or Install.model_construct(run=(), inputs=())
        if commands := (*install.run, *warm_up):
            install = install.model_copy(update={"run": commands})
            compilers = self._probe(site, "all toolchains", toolchain_versions)
            toolchains = [base, compilers, versions[: len(site.task.requires)]]
            log = partial(sink.log, "install.log")
            installed = self.installs.get(site, install, inputs_of(install, files), toolchains, log)
        snapshot.prepare(files, installed, partial(sink.log, "setup.log"))
        return [base, *versions]

    def ask_judge(self, question: str) -> str:
        """For a verifier, whose core serves others meanwhile. The cost counts towards the budget, not the agent's."""
        from .providers.conversation import ask

        assert self.judge
        self.cores.release()
        try:
            return ask(self.judge, self.budget, question)[0]
        finally:
            self.cores.acquire()


@dataclass(frozen=True)
class Link:
    """An earlier trial of the same chain."""

    loaded: LoadedTask
    work: Work | None = None
    """None stands for the reference's."""


@dataclass(frozen=True)
class TaskSpec:
    """A task, as it is to be prepared."""

    bench: Bench
    suite: Suite
    loaded: LoadedTask
    _: KW_ONLY
    earlier: tuple[Link, ...] = ()
    verifier: Verifier | None = None
    """In place of the task's own."""
    extra: Changes = field(default_factory=dict)
    """Laid over the task's workspace."""

    @property
    def task(self) -> Task:
        return self.loaded.task

    @property
    def continues_a_tier(self) -> bool:
        """Under --continuous, as opposed to by its own `after`."""
        return bool(self.earlier) and self.task.after is None

    def described(self) -> dict[str, Any]:
        """The fields of a record that come from the task."""
        own = {name: getattr(self.task, name) for name in ("tier", "kind", "mode", "tags")}
        return {"task_hash": self.loaded.hash, "scoring": self.suite.settings.scoring, **own}

    def site(self, cancel: threading.Event) -> Site:
        """Raises TrialError if it cannot run here."""
        if self.loaded.problem:
            raise TrialError("setup", self.loaded.problem)
        bench, folder, task = self.bench, self.suite.folder, self.task
        outside = {path for path in task.local_paths() if not path.is_relative_to(folder)}
        hidden = (*bench.hidden, cache_home(), folder, *sorted(outside))
        if (limits := bench.settings.limits(task)) is not task.limits:
            task = task.model_copy(update={"limits": limits})
        passed = {name: os.environ[name] for name in bench.settings.pass_env if name in os.environ}
        require_variables(task.container.needs if task.container else (), passed)
        return Site(bench.sandbox_for(task), task, bench.slots, hidden, cancel, passed=passed)


@dataclass(frozen=True)
class TrialSpec(TaskSpec):
    contestant: Contestant
    attempt: int = 1
    variant: str | None = None

    def site(self, cancel: threading.Event) -> Site:
        traits, solving = self.contestant.traits, self.contestant.settings.agent == "reference"
        site = replace(super().site(cancel), agent_installations=traits.installations, agent_package=traits.package)
        return replace(site, solving=solving, agent_paths=traits.read_paths, agent_network=traits.network)

    def planned(self, after: str | None = None) -> Planned:
        task, settings = self.task, self.contestant.settings
        return Planned(
            suite=self.suite.name,
            task=task.id,
            agent=settings.name,
            model=settings.model,
            variant=self.variant,
            attempt=self.attempt,
            agent_hash=self.contestant.hash,
            given=self.contestant.arm.given,
            after=after or (self.earlier[-1].loaded.task.id if self.earlier else None),
            **self.described(),
        )
