"""What the parts of the plugin share in one process: the options as checked values, and the run folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..agents.arm import Ablation
from ..agents.lineup import Contestant, Lineup, checked, with_model
from ..bench import Bench, Settings, needs_image
from ..core.errors import CodebenchError, UsageError
from ..core.record import Record, TrialKey
from ..core.registry import Registry
from ..core.storage import scratch_folder
from ..core.text import Redactor, printable
from ..environment.installs import Installs
from ..providers.budget import Budget, Caps
from ..runs import words
from ..runs.folder import Run, Shard, load_run, new_run_name
from ..runs.gates import AGAINST_BASELINE
from ..runs.resume import resumed_settings
from . import internals, options
from .line import RemoteBudget, WorkerEnd
from .suites import Suites


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except CodebenchError as error:
        raise pytest.UsageError(printable(Redactor()(str(error)))) from None


@dataclass(frozen=True)
class WorkerInput:
    """What the controller tells a worker, which may share neither its disk nor its environment."""

    channel: Any
    line: Any
    options: dict[str, Any]
    models: list[str | None]
    remote: bool
    folder: str
    failed_installs: str
    planned: list[tuple[Any, ...]]
    done: list[dict[str, Any]]
    work: dict[str, bytes]
    """For a remote worker, the saved work that later links of chains start from."""


_SHOWING_ONLY = (
    "collectonly",
    "setuponly",
    "setupplan",
    "showfixtures",
    "show_fixtures_per_test",
    "markers",
    "cacheshow",
)
_PYTESTS_SELECTION = (
    "keyword",
    "markexpr",
    "deselect",
    "lf",
    "failedfirst",
    "newfirst",
    "stepwise",
    "ignore",
    "ignore_glob",
)


class State:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.here = config, config.invocation_params.dir
        self.cleanup = ExitStack()
        config.add_cleanup(self.cleanup.close)
        sent = internals.worker_input(config)
        self.handed = WorkerInput(**sent["codebench"]) if sent and "codebench" in sent else None
        self.is_worker, self.is_remote = sent is not None, bool(self.handed and self.handed.remote)
        self.distributed = config.getoption("dist", "no") != "no" and bool(config.getoption("tx", None))
        self.resumed: Run | None = None
        self.shard: Shard | None = None
        self.unwritable: str | None = None
        """Set when a record could not be saved. The run then stops, since all that it spends would be lost."""
        self.rehearsing = False
        """An item is being set up ahead of its turn; what is reported meanwhile is not its result."""
        self.options = options.Options(self.handed.options if self.handed else self._given())
        self.spends = not (self.options.estimate or any(config.getoption(name, False) for name in _SHOWING_ONLY))
        self.registry = Registry(config.pluginmanager)
        self.suites = Suites(config, self.options.suite, self.options.given["paths"], self.registry, self._most())
        self._check()
        self.contestants = self._contestants()
        self.for_skill = self._for_skills()
        self.redact = Redactor(
            [*self.options.pass_env, *(name for each in self.contestants for name in each.secret_variables)]
        )
        self.finished: dict[TrialKey, Record] = {}
        """Trials that are not to be run again: those of a resumed run, and our own if a plugin reruns their item."""
        self.planned_before: set[TrialKey] = set()
        self.line = WorkerEnd(self.handed.line, self.folder, self.finished) if self.handed else None
        if self.resumed:
            self.remember(self.resumed.records)
            self.planned_before = {each.key for each in self.resumed.info.plan}
        elif self.handed:
            self.remember(map(Record.model_validate, self.handed.done))
            self.planned_before = {TrialKey(*key) for key in self.handed.planned}

    def remember(self, records: Iterable[Record]) -> None:
        self.finished.update((record.key, record) for record in records if record.verdict != "error")

    def _given(self) -> dict[str, Any]:
        given = options.resolve(self.config)
        typed = self.config.args_source == pytest.Config.ArgsSource.ARGS
        given["paths"] = [str(each) for each in self.config.args] if typed else []
        if "resume" in given:
            # Defaults from the ini file and the environment have had their say, when the run began.
            given = options.resolve(self.config, typed_only=True) | {
                name: given[name] for name in ("paths", "resume", "concurrency", "estimate") if name in given
            }
            if (self.here / given.get("run_dir", given["resume"])).resolve() != (self.here / given["resume"]).resolve():
                raise UsageError("--resume continues a run in its own folder; leave out --run-dir")
            self.resumed = load_run(self.here / given["resume"])
            given = resumed_settings(self.resumed, given, options.DEFAULTS)
        return given

    def _most(self) -> int | None:
        """How many of a suite's tasks to hold on to, where only --limit selects. Some spare are for plugins to drop."""
        ours = self.options
        if ours.limit is None or ours.resume or ours.task or ours.from_task or ours.max_tier is not None:
            return None
        return None if any(self.config.getoption(name, None) for name in _PYTESTS_SELECTION) else ours.limit + 1000

    def _check(self) -> None:
        given = self.options
        if not given.agent and not self.config.option.collectonly:
            names = ", ".join(sorted(self.registry.names("agents")))
            raise UsageError(f"--suite needs an agent: add --agent=NAME. Available: {names}")
        if self.distributed and self.config.getoption("dist") == "each":
            raise UsageError("--dist=each would run each trial several times under one name; use --repeat")
        if given.concurrency > 1 and self.distributed and (dist := self.config.getoption("dist")) != "load":
            raise UsageError(f"--concurrency shares the trials out by itself; leave out --dist={dist}")
        if unset := [name for name in given.pass_env if name not in os.environ and not self.is_remote]:
            name = unset[0].partition("=")[0]
            raise UsageError(f"--pass-env takes the name of a variable that is set, without its value. Check {name}")
        for name in AGAINST_BASELINE:
            if getattr(given, name) is not None and not given.baseline:
                raise UsageError(f"--{name.replace('_', '-')} needs --baseline")

    def _lineup(self, agents: list[str], models: list[str], agent_options: list[str]) -> list[Contestant]:
        given = self.options
        mcp = self.here / given.mcp if given.mcp else None
        lineup = Lineup(agents, models, given.base_url, agent_options, mcp, given.lsp, self.here, given.ablate)
        return lineup.contestants(self.registry)

    def _contestants(self) -> list[Contestant]:
        found = self._lineup(self.options.agent, self.options.model, self.options.agent_option)
        if self.handed:
            pairs = zip(found, self.handed.models, strict=True)
            return [with_model(contestant, model, self.registry) for contestant, model in pairs]
        for warning in (warning for each in found for warning in (*each.warnings, *self._unmatched(each))):
            self.config.issue_config_time_warning(pytest.PytestConfigWarning(warning), stacklevel=2)
        return [self._checked(each) for each in found] if self.spends else found

    def _for_skills(self) -> dict[Path, list[Contestant]]:
        """A skill's evals run each agent without and with that skill."""
        skills = {loaded.skill for suite in self.suites.all for loaded in suite.tasks if loaded.skill}
        if skills and self.options.ablate:
            raise UsageError("a skill's evals run without and with that skill; leave out --ablate")
        if skills and not (self.options.judge or self.handed):
            warning = "only a model can judge the assertions of a skill's evals; add --judge=NAME@MODEL"
            self.config.issue_config_time_warning(pytest.PytestConfigWarning(warning), stacklevel=2)
        return {
            skill: [replace(each, ablation=Ablation.of_skill(skill)) for each in self.contestants] for skill in skills
        }

    def _unmatched(self, contestant: Contestant) -> list[str]:
        if not contestant.traits.task_ids or self.options.limit:
            return []
        known = {loaded.task.id for suite in self.suites.all for loaded in suite.tasks}
        strays = [name for name in contestant.traits.task_ids() if name not in known]
        return (
            [f"{contestant.label} has work for tasks that the run does not have: {words.some(strays)}"]
            if strays
            else []
        )

    def _checked(self, contestant: Contestant) -> Contestant:
        """A resumed run keeps the model that its server named at the time, whatever the server says now."""
        agents = self.resumed.info.agents if self.resumed else ()
        earlier = [agent for agent in agents if agent["name"] == contestant.settings.name]
        if len(earlier) == 1:
            contestant = with_model(contestant, earlier[0].get("model"), self.registry)
        specs = self.config.getoption("tx", None) or []
        if specs and not any(map(is_local, specs)) and contestant.settings.model:
            return contestant  # The keys and programs are on the workers.
        return checked(contestant, Budget(self.caps), self.registry, self._in_containers)

    def _in_containers(self) -> bool:
        tasks = [loaded.task for suite in self.suites.all for loaded in suite.tasks]
        if tasks and all(map(needs_image, tasks)):
            return True
        return Bench(self.registry, self.options.sandbox).runs_images()

    @cached_property
    def caps(self) -> Caps:
        given = self.options
        return Caps(given.max_cost, given.max_requests, given.max_total_tokens)

    @cached_property
    def folder(self) -> Path:
        """The run folder. A remote worker has a stand-in, from which it sends each trial's files."""
        if self.is_remote or not self.spends:
            return self.cleanup.enter_context(scratch_folder())
        chosen = self.handed.folder if self.handed else self.options.resume or self.options.run_dir
        default = self.config.rootpath / ".codebench" / "runs" / new_run_name()
        return Path(os.path.abspath(self.here / (chosen or default)))

    @cached_property
    def bench(self) -> Bench:
        given = self.options
        baseline = [self.here / given.baseline] if given.baseline else []
        hidden = (self.config.rootpath, self.here, self.folder, *baseline, *self.suites.folders)
        settings = {field.name: getattr(given, field.name) for field in fields(Settings)}
        settings["lesson_pool"] = pools = [self.here / os.path.expanduser(each) for each in given.lesson_pool]
        if absent := [each for each in pools if not each.exists()]:
            raise UsageError(f"--lesson-pool: {absent[0]} does not exist")
        bench = Bench(
            self.registry,
            given.sandbox,
            all(each.traits.free for each in self.contestants),
            Settings(**settings),
            self._budget(),
            tuple(dict.fromkeys(hidden)),
            installs=self._installs(),
        )
        self.cleanup.callback(bench.slots.close)
        if given.judge and self.spends:
            bench.judge = checked(self._lineup([given.judge], [], [])[0], bench.budget, self.registry).settings
        return bench

    def _budget(self) -> Budget:
        if self.line and self.is_remote:
            return RemoteBudget(self.caps, self.line)
        has_local_workers = self.distributed and any(map(is_local, self.config.getoption("tx")))
        return Budget(self.caps, self.folder, alone=not (self.is_worker or has_local_workers))

    def _installs(self) -> Installs:
        """Their progress goes to the real stderr, which pytest does not capture just now and xdist's workers share."""
        stderr = self.cleanup.enter_context(open(os.dup(2), "wb", buffering=0))  # noqa: SIM115
        failures = Path(self.handed.failed_installs) if self.handed and not self.is_remote else None
        return Installs(lambda line: stderr.write(f"\n{line}".encode(errors="replace")), failures)


def is_local(spec: str) -> bool:
    """Whether an xdist worker shares our disk and environment."""
    keys = {part.partition("=")[0] for part in spec.rpartition("*")[2].split("//")}
    return "popen" in keys and keys.isdisjoint(("chdir", "via"))
