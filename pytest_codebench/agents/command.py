"""Any program as an agent."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from pydantic import Field, ValidationError

from ..core.config import AgentSettings, Strict, option_error
from ..core.errors import TrialError, UsageError
from ..core.process import MAX_OUTPUT, Completed
from ..core.record import Stop
from ..core.text import encodable
from ..providers.budget import Budget
from ..providers.client import Client
from ..providers.endpoint import Endpoint, resolve
from ..providers.gateway import Allowance, Gateway
from ..providers.pricing import priced
from .base import AgentContext, AgentResult, Traits
from .command_line import CommandLine
from .program_output import Complaints

LONGEST_ARGUMENT = (128 << 10) - 1
"""Linux takes no more bytes in one argument or variable."""

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_ADDRESS = ("base_url", "api_root", "api_key")
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_NOT_STARTED = r"(?:{}: [^:\n]+|\S*env: \S+: No such file or directory)\n?"
_API_VARIABLES = {
    "messages": {"ANTHROPIC_BASE_URL": "{api_root}", "ANTHROPIC_API_KEY": "{api_key}", "ANTHROPIC_MODEL": "{model}"},
    "other": {
        "OPENAI_BASE_URL": "{base_url}",
        "OPENAI_API_BASE": "{base_url}",
        "OPENAI_API_KEY": "{api_key}",
        "OPENAI_MODEL": "{model}",
    },
}


class ProgramOptions(Strict, frozen=True):
    gateway: bool = True
    network: bool | None = None
    seconds: float | None = Field(None, gt=0)
    max_output: int = Field(MAX_OUTPUT, ge=2)
    in_sandbox: bool = False
    # The provider reads these.
    provider: str | None = None
    wire: str | None = None
    retries: int | None = None
    stall_seconds: float | None = None


class CommandAgent:
    def __init__(self, settings: AgentSettings, default_command: str = "") -> None:
        self.settings, self.options = settings, _options(settings)
        self.line = CommandLine(settings, default_command)
        self.passed = {name: m[1] or m[2] for name, text in settings.env.items() if (m := _VARIABLE.fullmatch(text))}
        endpoint, options = self.endpoint(), self.options
        self.client = endpoint and Client(endpoint)
        self.model = settings.model or (endpoint and (endpoint.model or endpoint.preset.model)) or "default"
        self.traits = Traits(
            provider=endpoint.provider if endpoint else None,
            metered=bool(endpoint and options.gateway),
            key_env=endpoint.key_env if endpoint else None,
            secret_env=tuple(self.passed.values()),
            read_paths=self.line.read_paths,
            network=not options.gateway if options.network is None else options.network,
            check=self.check,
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
        if not self.options.in_sandbox:
            self.line.check()
        if unset := [variable for variable in self.passed.values() if variable not in os.environ]:
            raise UsageError(f"agent '{name}' passes on ${unset[0]}, which is not set")
        if self.client and self.client.endpoint.wire == "http":
            raise UsageError(f"agent '{name}' cannot use wire 'http'; the gateway serves chat, responses and messages")
        if self.client and budget.caps and not self.options.gateway:
            raise UsageError(f"a budget cannot hold for agent '{name}', since gateway = false takes it off the meter")
        if not self.connected and not self.settings.model and self._uses("model"):
            raise UsageError(f"the command of agent '{name}' has {{model}}; name one with --model")
        return self.client.check(budget) if self.client and self.connected else None

    def prepare(self) -> None:
        if self.client and self.options.gateway:
            priced(self.client.endpoint, self.model)  # The price list is slow to load.

    def run(self, context: AgentContext) -> AgentResult:
        done, gateway = self.execute(context, self.line.argv(context.workspace), {})
        return self.result(done, gateway)

    def execute(
        self,
        context: AgentContext,
        argv: Sequence[str],
        env: Mapping[str, str],
        complaints: Complaints | None = None,
        **values: str,
    ) -> tuple[Completed, Gateway | None]:
        """Fill in the placeholders and run the program to its end, or to that of its time, turns or provider."""
        clock, env = context.clock, {**self._api_variables(), **env, **self.settings.env}
        if self.options.seconds and self.options.seconds < clock.remaining:
            clock.refund(self.options.seconds - clock.remaining)
        used = _placeholders(argv, env)

        def hear(chunk: bytes) -> None:
            context.transcript.sink.log("agent.log", chunk)
            if complaints:
                complaints.hear(chunk)

        with self._gateway(context) as gateway:
            fill = partial(_filled, values | self._values(context, used, gateway))
            done = context.workspace.run(
                [fill(word) for word in argv],
                seconds=float("inf"),
                until=gateway.over
                if gateway
                else lambda: clock.remaining <= 0 or bool(complaints and complaints.over()),
                stdin="" if used & {"prompt", "prompt_file"} else context.prompt,
                env={name: fill(text) for name, text in env.items()} | self._passed_values(),
                max_output=self.options.max_output,
                on_output=hear,
            )
        if done.code in (126, 127) and re.fullmatch(_NOT_STARTED.format(re.escape(argv[0])), done.output):
            raise TrialError("runner", f"cannot start agent '{self.settings.name}': {done.stderr.strip()}")
        return done, gateway

    def result(self, done: Completed, gateway: Gateway | None) -> AgentResult:
        own: Stop = "timeout" if done.timed_out else "error" if done.code else "done"
        cause = gateway.outcome() if gateway else None
        notes = {
            f"the program exited with {done.code}": done.code and not cause,
            f"the program's output was cut to {self.options.max_output} bytes": done.truncated,
            "the tokens of an unfinished reply are not counted": gateway and gateway.abandoned,
        }
        return AgentResult(done.stdout, cause or own, notes=tuple(note for note, true in notes.items() if true))

    def _uses(self, *names: str) -> bool:
        return not _placeholders(self.line.words, self.settings.env).isdisjoint(names)

    def _api_variables(self) -> Mapping[str, str]:
        if not (self.client and self.connected):
            return {}
        return _API_VARIABLES.get(self.client.endpoint.wire, _API_VARIABLES["other"])

    def _passed_values(self) -> dict[str, str]:
        return {name: os.environ.get(variable, "") for name, variable in self.passed.items()}

    @contextmanager
    def _gateway(self, context: AgentContext) -> Iterator[Gateway | None]:
        if not (self.client and self.options.gateway):
            yield None
            return
        limits = context.limits
        allowance = Allowance(
            self.model, context.budget, context.clock, limits.turns, limits.seconds, limits.max_tokens
        )
        listener, port = context.workspace.listen()
        gateway = Gateway(listener, self.client, allowance, context.transcript, port)
        try:
            yield gateway
        finally:
            gateway.close()

    def _values(self, context: AgentContext, used: set[str], gateway: Gateway | None) -> dict[str, str]:
        session, url, key = context.workspace.session, "", ""
        if gateway:
            url, key = f"{gateway.url}/v1", gateway.token
        elif self.client:
            url, key = self.client.endpoint.url(""), self.client.endpoint.key or "none"
        prompt_file = f"{session.temp}/prompt.md"
        if "prompt_file" in used:
            context.workspace.run(["sh", "-c", 'cat > "$0"', prompt_file], stdin=context.prompt)
        # From round 2 the prompt quotes the agent's own output, which must not be able to turn a failure into an error.
        prompt = context.prompt if context.round == 1 else context.prompt.replace("\0", "\ufffd")
        places = {"prompt_file": prompt_file, "workspace": session.root, "temp": session.temp}
        api = {"model": self.model, "base_url": url, "api_root": url.removesuffix("/v1"), "api_key": key}
        return {"prompt": encodable(prompt), "mode": context.mode, "turns": str(context.limits.turns), **places, **api}


def _placeholders(argv: Sequence[str], env: Mapping[str, str]) -> set[str]:
    return {name for text in (*argv, *env.values()) for name in _PLACEHOLDER.findall(text)}


def _filled(values: Mapping[str, str], text: str) -> str:
    filled = _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)
    size = len(os.fsencode(filled))
    if "\0" in filled or size > LONGEST_ARGUMENT:
        problem = "has a NUL character" if "\0" in filled else f"takes {size:,} bytes of at most {LONGEST_ARGUMENT:,}"
        if "{prompt}" not in text:
            raise TrialError("setup", f"an argument or variable of the agent's command {problem}")
        advice = "Shorten it, or have the agent read {prompt_file} or stdin in place of {prompt}."
        raise TrialError("setup", f"the prompt cannot be an argument: it {problem}. {advice}")
    return filled


def _options(settings: AgentSettings) -> ProgramOptions:
    try:
        return ProgramOptions.model_validate(settings.options)
    except ValidationError as error:
        raise option_error(settings.name, error, ProgramOptions) from None
