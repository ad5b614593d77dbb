"""What the parts of the plugin share in one process: the options as checked values, and the run folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest

from ..agents.lineup import Contestant, Lineup, checked, with_model
from ..bench import Bench, Settings
from ..core.errors import CodebenchError, UsageError
from ..core.record import Record, TrialKey
from ..core.registry import Registry
from ..core.storage import scratch_folder
from ..core.text import Redactor, printable
from ..providers.budget import Budget, Caps
from ..runs.folder import Run, Shard, load_run, new_run_name
from ..runs.resume import resumed_settings
from . import options
from .suites import Suites


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except CodebenchError as error:
        raise pytest.UsageError(printable(Redactor()(str(error)))) from None


class State:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.here = config, config.invocation_params.dir
        self.cleanup = ExitStack()
        config.add_cleanup(self.cleanup.close)
        self.handed: dict[str, Any] = getattr(config, "workerinput", {}).get("codebench", {})
        """What the controller tells a worker, which may share neither its disk nor its environment."""
        self.is_worker, self.is_remote = hasattr(config, "workerinput"), bool(self.handed.get("remote"))
        self.spends = not any(
            config.getoption(name, False)
            for name in (
                "collectonly",
                "setuponly",
                "setupplan",
                "showfixtures",
                "show_fixtures_per_test",
                "markers",
                "cacheshow",
            )
        )
        self.distributed = config.getoption("dist", "no") != "no" and bool(config.getoption("tx", None))
        self.resumed: Run | None = None
        self.shard: Shard | None = None
        self.unwritable: str | None = None
        """Set when a record could not be saved. The run then stops, since all that it spends would be lost."""
        self.rehearsing = False
        """An item is being set up ahead of its turn; what is reported meanwhile is not its result."""
        self.given: dict[str, Any] = self.handed.get("options") or self._given()
        self.options = SimpleNamespace(**options.DEFAULTS | self.given)
        self.registry = Registry(config.pluginmanager)
        self.suites = Suites(config, self.options.suite, self.given["paths"], self.registry)
        self._check()
        self.contestants = self._contestants()
        self.redact = Redactor(name for each in self.contestants for name in each.secret_variables)
        done = map(Record.model_validate, self.handed.get("done", ())) if not self.resumed else self.resumed.records
        self.finished: dict[TrialKey, Record] = {}
        """Trials that are not to be run again: those of a resumed run, and our own if a plugin reruns their item."""
        self.remember(done)
        keys = [each.key for each in self.resumed.info.plan] if self.resumed else self.handed.get("planned", ())
        self.planned_before = {TrialKey(*key) for key in keys}

    def remember(self, records: Iterable[Record]) -> None:
        self.finished.update((record.key, record) for record in records if record.verdict != "error")

    def _given(self) -> dict[str, Any]:
        given = options.resolve(self.config)
        typed = self.config.args_source == pytest.Config.ArgsSource.ARGS
        given["paths"] = [str(each) for each in self.config.args] if typed else []
        if "resume" in given:
            # Defaults from the ini file and the environment have had their say, when the run began.
            given = options.resolve(self.config, typed_only=True) | {
                name: given[name] for name in ("paths", "resume", "concurrency") if name in given
            }
            if (self.here / given.get("run_dir", given["resume"])).resolve() != (self.here / given["resume"]).resolve():
                raise UsageError("--resume continues a run in its own folder; leave out --run-dir")
            self.resumed = load_run(self.here / given["resume"])
            given = resumed_settings(self.resumed, given, options.DEFAULTS)
        return given

    def _check(self) -> None:
        said = self.options
        if not said.agent and not self.config.option.collectonly:
            names = ", ".join(sorted(self.registry.names("agents")))
            raise UsageError(f"--suite needs an agent: add --agent=NAME. Available: {names}")
        if said.concurrency > 1 and self.distributed:
            raise UsageError(
                "--concurrency and xdist's -n or --tx do not combine: xdist hands a worker one test at a time. "
                "Use --concurrency while trials wait on a model, and -n to use more cores or machines."
            )
        if self.distributed and self.config.getoption("dist") == "each":
            raise UsageError("--dist=each would run each trial several times under one name; use --repeat")
        if said.max_regressions is not None and not said.baseline:
            raise UsageError("--max-regressions needs --baseline")

    def _lineup(self, agents: list[str], models: list[str], agent_options: list[str]) -> list[Contestant]:
        said = self.options
        mcp = self.here / said.mcp if said.mcp else None
        return Lineup(agents, models, said.base_url, agent_options, mcp, said.lsp, self.here).contestants(self.registry)

    def _contestants(self) -> list[Contestant]:
        found = self._lineup(self.options.agent, self.options.model, self.options.agent_option)
        if self.is_worker and self.handed:
            return [
                with_model(each, model, self.registry) for each, model in zip(found, self.handed["models"], strict=True)
            ]
        return [self._checked(each) for each in found] if self.spends else found

    def _checked(self, contestant: Contestant) -> Contestant:
        """A resumed run keeps the model that its server named at the time, whatever the server says now."""
        earlier = (
            [each for each in self.resumed.info.agents if each["name"] == contestant.settings.name]
            if self.resumed
            else []
        )
        if len(earlier) == 1:
            contestant = with_model(contestant, earlier[0].get("model"), self.registry)
        specs = self.config.getoption("tx", None) or []
        if specs and not any(map(is_local, specs)) and contestant.settings.model:
            return contestant  # The keys and programs are on the workers.
        return checked(contestant, Budget(self.caps), self.registry)

    @cached_property
    def caps(self) -> Caps:
        said = self.options
        return Caps(*self.handed.get("caps", (said.max_cost, said.max_requests, said.max_total_tokens)))

    @cached_property
    def folder(self) -> Path:
        """The run folder. A remote worker has a stand-in, from which it sends each trial's files."""
        if self.is_remote or not self.spends:
            return self.cleanup.enter_context(scratch_folder())
        chosen = self.handed.get("folder") or self.options.resume or self.options.run_dir
        return Path(
            os.path.abspath(self.here / (chosen or self.config.rootpath / ".codebench" / "runs" / new_run_name()))
        )

    @cached_property
    def bench(self) -> Bench:
        said = self.options
        baseline = [self.here / said.baseline] if said.baseline else []
        hidden = (
            self.config.rootpath,
            self.here,
            self.folder,
            *baseline,
            *self.suites.folders,
        )
        settings = {field.name: getattr(said, field.name) for field in fields(Settings)}
        settings["lesson_pool"] = pools = [self.here / each for each in said.lesson_pool]
        if absent := [each for each in pools if not each.exists()]:
            raise UsageError(f"--lesson-pool: {absent[0]} does not exist")
        bench = Bench(
            self.registry,
            said.sandbox,
            all(each.traits.free for each in self.contestants),
            Settings(**settings),
            Budget(self.caps, self.folder),
            tuple(dict.fromkeys(hidden)),
        )
        if said.judge and self.spends:
            bench.judge = checked(self._lineup([said.judge], [], [])[0], bench.budget, self.registry).settings
        return bench


def is_local(spec: str) -> bool:
    """Whether an xdist worker shares our disk and environment."""
    keys = {part.partition("=")[0] for part in spec.rpartition("*")[2].split("//")}
    return "popen" in keys and keys.isdisjoint(("chdir", "via"))
