"""Any program as an agent."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pydantic import ValidationError

from ..core.config import AgentSettings, option_error
from ..core.errors import UsageError
from ..providers.budget import Budget
from ..providers.client import Client
from ..providers.endpoint import Endpoint, resolve
from ..providers.pricing import priced
from .base import AgentContext, AgentResult, Traits
from .command_line import CommandLine
from .launch import Launch, ProgramOptions, placeholders

_GIVEN_BY = {"instructions": "instructions_file", "skills": "skills_dir", "mcp": "mcp_config"}
_ADDRESS = ("base_url", "api_root", "api_key")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_API_VARIABLES = {
    "messages": {"ANTHROPIC_BASE_URL": "{api_root}", "ANTHROPIC_API_KEY": "{api_key}", "ANTHROPIC_MODEL": "{model}"},
    "gemini": {"GOOGLE_GEMINI_BASE_URL": "{api_root}", "GEMINI_API_KEY": "{api_key}", "GEMINI_MODEL": "{model}"},
    "other": {
        "OPENAI_BASE_URL": "{base_url}",
        "OPENAI_API_BASE": "{base_url}",
        "OPENAI_API_KEY": "{api_key}",
        "OPENAI_MODEL": "{model}",
    },
}


class CommandAgent:
    def __init__(self, settings: AgentSettings, default_command: str = "") -> None:
        self.settings, self.options = settings, _options(settings)
        self.line = CommandLine(settings, default_command)
        self.passed = {name: m[1] or m[2] for name, text in settings.env.items() if (m := _VARIABLE.fullmatch(text))}
        endpoint, options = self.endpoint(), self.options
        self.client = Client(endpoint) if endpoint else None
        self.model = settings.model or (endpoint and (endpoint.model or endpoint.preset.model)) or "default"
        self.traits = Traits(
            provider=endpoint.provider if endpoint else None,
            metered=bool(endpoint and options.gateway),
            key_env=endpoint.key_env if endpoint else None,
            secret_env=tuple(self.passed.values()),
            read_paths=self.line.read_paths,
            installations=self.line.installations,
            network=not options.gateway if options.network is None else options.network,
            check=self.check,
            takes=frozenset(key for key, placeholder in _GIVEN_BY.items() if self._uses(placeholder)),
        )
        # Without the gateway and an address of ours, the program finds its model by its own means.
        named = settings.base_url or settings.api_key_env or options.provider or self._uses(*_ADDRESS)
        self.connected = bool(endpoint and (options.gateway or named))

    def endpoint(self) -> Endpoint | None:
        settings, options = self.settings, self.options
        said = (options.provider, options.wire, settings.base_url, settings.api_key_env)
        return resolve(settings) if any(said) or self._uses("model", *_ADDRESS) else None

    def check(self, budget: Budget) -> str | None:
        name = self.settings.name
        if not (self.options.in_sandbox or self.traits.package):
            self.line.check()
        if self.options.version and not self.traits.package:
            raise UsageError(f"agent '{name}' has a `version`, which is only for a preset that a container installs")
        if unset := [variable for variable in self.passed.values() if variable not in os.environ]:
            raise UsageError(f"agent '{name}' passes on ${unset[0]}, which is not set")
        if self.client and self.client.endpoint.wire == "http":
            raise UsageError(f"agent '{name}' cannot use wire 'http'; the gateway serves only the vendors' formats")
        if self.client and budget.caps and not self.options.gateway:
            raise UsageError(f"a budget cannot hold for agent '{name}', since gateway = false takes it off the meter")
        if not self.connected and not self.settings.model and self._uses("model"):
            raise UsageError(f"the command of agent '{name}' has {{model}}; name one with --model")
        return self.client.check(budget) if self.client and self.connected else None

    def prepare(self) -> None:
        if self.client and self.options.gateway:
            priced(self.client.endpoint, self.model)  # The price list is slow to load.

    def run(self, context: AgentContext) -> AgentResult:
        argv = self.line.argv(context.workspace)
        with self.launch(context) as launch:
            if self._uses("home", *_GIVEN_BY.values()):
                launch.give()
            done = launch.run(argv, context.prompt)
        return launch.result_of(done)

    @contextmanager
    def launch(self, context: AgentContext, env: Mapping[str, str] | None = None) -> Iterator[Launch]:
        with Launch(context, self.settings.name, self.options) as launch:
            launch.env = {**self._api_variables(), **(env or {}), **self.settings.env}
            launch.passed_env = {name: os.environ.get(variable, "") for name, variable in self.passed.items()}
            launch.connect(self.client, self.model)
            yield launch

    def _uses(self, *names: str) -> bool:
        return not placeholders([*self.line.words, *self.settings.env.values()]).isdisjoint(names)

    def _api_variables(self) -> Mapping[str, str]:
        if not (self.client and self.connected):
            return {}
        return _API_VARIABLES.get(self.client.endpoint.wire, _API_VARIABLES["other"])


def _options(settings: AgentSettings) -> ProgramOptions:
    try:
        return ProgramOptions.model_validate(settings.options)
    except ValidationError as error:
        raise option_error(settings.name, error, ProgramOptions) from None
