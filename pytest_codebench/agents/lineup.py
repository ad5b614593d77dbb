"""From what the user typed to the agents of a run."""

import importlib
import inspect
import json
import re
import shutil
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core.config import AgentSettings, find_config, load_config
from ..core.errors import CodebenchError, UsageError, unknown
from ..core.registry import Registry
from ..core.text import digest
from ..providers.budget import Budget
from .arm import Ablation, Arm, fingerprint, load_arm
from .base import Agent, AgentContext, AgentResult, Traits, traits_of
from .mcp_config import load_servers


@dataclass
class Contestant:
    """An agent with its settings: one column of the matrix."""

    settings: AgentSettings
    agent: Agent
    label: str = ""
    """For node ids, so it holds no path and is the same on every machine."""
    ablation: Ablation | None = None
    variant: str | None = None
    """Under an ablation, `without` or `with`."""
    _prepared: list[CodebenchError | None] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def traits(self) -> Traits:
        own, settings = traits_of(self.agent), self.settings
        paths = (settings.directory / Path(path).expanduser() for path in settings.read_paths)
        return replace(own, read_paths=(*own.read_paths, *paths), ignore=(*own.ignore, *settings.ignore))

    @cached_property
    def variants(self) -> list["Contestant"]:
        return [replace(self, variant=variant) for variant in ("without", "with")] if self.ablation else [self]

    @cached_property
    def arm(self) -> Arm:
        """Raises UsageError."""
        takes_mcp = "mcp" in self.traits.takes
        settings = self.settings if takes_mcp else self.settings.model_copy(update={"mcp": None})
        arm = load_arm(settings, self.ablation, self.variant)
        return arm if takes_mcp else replace(arm, mcp=(), servers=())

    @property
    def warnings(self) -> list[str]:
        offered = self.settings.mcp or (self.ablation and self.ablation.is_mcp_config)
        if offered and "mcp" not in self.traits.takes:
            return [f"agent '{self.settings.name}' cannot take MCP servers from us, and runs without them"]
        return []

    @property
    def secret_variables(self) -> list[str | None]:
        return [self.traits.key_env, self.settings.api_key_env, *self.traits.secret_env]

    @cached_property
    def hash(self) -> str:
        """The same for both variants."""
        if self.variant:
            return replace(self, variant=None).hash
        shown = self.settings.public()
        if url := shown.get("base_url"):  # A local server is the same one when it comes back on another port.
            shown["base_url"] = re.sub(r"//(localhost|127\.[\d.]+|\[::1\]):\d+", "//localhost", url)
        contents = list(filter(None, (self.traits.fingerprint, fingerprint(self.arm, self.settings))))
        return digest([shown, *contents] if contents else shown)

    def prepare(self) -> None:
        """Once a process. A failure is remembered, so a dead endpoint costs one wait and not one a task."""
        with self._lock:
            if not self._prepared:
                try:
                    getattr(self.agent, "prepare", bool)()
                    self._prepared.append(None)
                except CodebenchError as error:
                    self._prepared.append(error)
        if failure := self._prepared[0]:
            raise failure.with_traceback(None)


@dataclass(frozen=True)
class Lineup:
    """The options that say who acts."""

    agents: Sequence[str]
    models: Sequence[str] = ()
    base_url: str | None = None
    options: Sequence[str] = ()
    mcp: Path | None = None
    lsp: bool = False
    directory: Path = field(default_factory=Path.cwd)
    ablate: str | None = None

    def contestants(self, registry: Registry) -> list[Contestant]:
        found: list[Contestant] = []
        providers = set()
        ablation = None if self.ablate is None else Ablation.of(self.ablate, self.directory)
        for text in dict.fromkeys(self.agents):
            settings = self._settings(text, registry)
            traits = traits_of(build(settings, registry))
            self._check_takes(settings, traits)
            if provider := traits.provider:
                providers.add(provider)
                settings = settings.model_copy(update={"base_url": self.base_url or settings.base_url})
            models = dict.fromkeys(self.models) if provider and self.models and not settings.model else [settings.model]
            variants = [settings.model_copy(update={"model": model}) for model in models]
            found += [Contestant(each, build(each, registry), ablation=ablation) for each in variants]
        if self.base_url and len(providers) > 1:
            raise UsageError(
                f"--base-url cannot serve agents of different providers ({', '.join(sorted(providers))}); "
                "give each its own base_url in codebench.toml"
            )
        return _labelled(list({(each.settings.name, each.settings.model): each for each in found}.values()))

    def _check_takes(self, settings: AgentSettings, traits: Traits) -> None:
        """--mcp goes to all agents, and so only warns. A profile's keys are meant for this one."""
        given = {"instructions": settings.instructions, "skills": settings.skills, "mcp": not self.mcp and settings.mcp}
        for key in (key for key, value in given.items() if value and key not in traits.takes):
            advice = " A command takes it by a placeholder: {instructions_file}, {skills_dir} or {mcp_config}."
            advice = advice if settings.agent == "command" else ""
            raise UsageError(f"agent '{settings.name}' has `{key}`, which {settings.agent} cannot take.{advice}")

    def _settings(self, text: str, registry: Registry) -> AgentSettings:
        """NAME, NAME@MODEL, NAME:ARGUMENT or module:object."""
        config_path = find_config(self.directory)
        profiles, known = load_config(config_path).agents, registry.names("agents")
        literal = text.partition(":")[0] in known and ":" in text
        name, _, model = (text, "", "") if literal else text.partition("@")
        said: dict[str, Any] = {"agent": name, "directory": self.directory}
        if name in profiles and config_path:
            said = {"agent": name if name in known else "command", "directory": config_path.parent}
            said |= profiles[name].model_dump(exclude_unset=True)
        kind, colon, argument = said["agent"].partition(":")
        if kind in known:
            said |= {"agent": kind, "argument": argument}
        elif not colon:
            raise unknown("agent", kind, [*known, *profiles, "module:object"])
        options = said.get("options", {}) | dict(map(_option, self.options))
        said |= {"name": name, "options": options, "lsp": self.lsp}
        said |= {key: value for key, value in (("model", model), ("mcp", self.mcp)) if value}
        return AgentSettings(**said)


def _option(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise UsageError(f"--agent-option takes KEY=VALUE, not '{text}'")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def _labelled(contestants: list[Contestant]) -> list[Contestant]:
    several_models = len({each.settings.model for each in contestants if each.traits.provider}) > 1
    names = list(dict.fromkeys(each.settings.name for each in contestants))
    for each in contestants:
        name, model = each.settings.name, each.settings.model
        label = name.partition(":")[0] if each.settings.argument else name
        alike = [other for other in names if other.partition(":")[0] == label]
        label += f"-{alike.index(name) + 1}" if len(alike) > 1 else ""
        each.label = re.sub(r"[^!-~]|[\[\]\\]|::", "_", f"{label}@{model}" if several_models and model else label)
    return contestants


def build(settings: AgentSettings, registry: Registry) -> Agent:
    if ":" in settings.agent:
        return _imported(settings)
    agent: Agent = registry.get("agents", settings.agent)(settings)
    return agent


def checked(
    contestant: Contestant, budget: Budget, registry: Registry, in_containers: Callable[[], bool] | None = None
) -> Contestant:
    """Make sure that the agent can run, and settle its model. Containers get a preset's program by themselves."""
    traits, check = contestant.traits, contestant.traits.check
    if (package := traits.package) and not shutil.which(package.command) and not (in_containers and in_containers()):
        raise UsageError(f"{package.command} is not installed or not on PATH; get it with `{package.how_to_get}`")
    if budget.caps and not (traits.metered or traits.free):
        raise UsageError(f"agent '{contestant.settings.name}' does not go through our meter, so no budget can hold it")
    load_servers(*contestant.arm.mcp)
    return with_model(contestant, check(budget) if check else None, registry)


def with_model(contestant: Contestant, model: str | None, registry: Registry) -> Contestant:
    if not model or contestant.settings.model:
        return contestant
    settings = contestant.settings.model_copy(update={"model": model})
    return Contestant(settings, build(settings, registry), contestant.label, contestant.ablation)


def _imported(settings: AgentSettings) -> Agent:
    """`module:object`: an agent, a class of agents, or a function that takes the context."""
    module, _, attribute = settings.agent.partition(":")
    if str(settings.directory) not in sys.path:
        sys.path.append(str(settings.directory))
    try:
        found: Any = importlib.import_module(module)
        for name in attribute.split("."):
            found = getattr(found, name)
        if inspect.isclass(found):
            parameters = inspect.signature(found).parameters
            needs = any(p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD for p in parameters.values())
            found = found(*([settings] if needs or "settings" in parameters else []))
    except Exception as error:
        raise UsageError(f"cannot load the agent '{settings.agent}': {type(error).__name__}: {error}") from None
    return as_agent(found, settings.agent)


def as_agent(found: Any, name: str) -> Agent:
    if hasattr(found, "run"):
        agent: Agent = found
        return agent
    if not callable(found):
        raise UsageError(f"the agent '{name}' has no run(context) method and is not a function")
    return _Function(found)


@dataclass(frozen=True)
class _Function:
    function: Callable[[AgentContext], AgentResult]

    def run(self, context: AgentContext) -> AgentResult:
        return self.function(context)
