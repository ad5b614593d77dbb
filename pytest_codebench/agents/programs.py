"""The well-known command-line agents. What sets them apart is data, in programs.toml."""

import json
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..core.config import AgentSettings, Strict
from ..core.errors import TrialError, UsageError
from ..core.process import Completed
from ..core.text import shorten
from ..core.usage import Usage
from ..providers.budget import Budget
from ..providers.endpoint import Endpoint, resolve
from ..providers.faults import classify
from .base import AgentContext, AgentResult
from .command import CommandAgent
from .prompts import prompt

# aider and mini-swe-agent print the errors of the library that they call models with.
_LITELLM_ERROR = re.compile(r"^(?:litellm\.|\w+Error: litellm\.)\w+(?:Error|Timeout): .*", re.MULTILINE)


class Pick(Strict, frozen=True):
    """A value among the JSON objects that a program prints. Keys and `at` are dotted paths."""

    where: dict[str, Any]
    at: str = ""

    def among(self, events: Sequence[Any]) -> list[Any]:
        return [each for each in events if all(_at(each, path) == value for path, value in self.where.items())]

    def last(self, events: Sequence[Any]) -> str | None:
        texts = (_at(event, self.at) for event in reversed(self.among(events)))
        return next((text for text in texts if text and isinstance(text, str)), None)


class Counts(Pick, frozen=True):
    """Where it reports tokens. `prompt` includes the cached ones, and `input` does not. Its costs are guesses."""

    prompt: str = ""
    input: str = ""
    cache_read: str
    cache_write: str
    output: str
    reasoning: str = ""

    def usage(self, events: Sequence[Any]) -> Usage | None:
        def total(path: str) -> int:
            return sum(count for event in self.among(events) if isinstance(count := _at(event, path), int))

        read, written, output = total(self.cache_read), total(self.cache_write), total(self.output)
        fresh = max(0, total(self.prompt) - read - written) + total(self.input)
        usage = Usage(input=fresh, cache_read=read, cache_write=written, output=output + total(self.reasoning))
        return usage if usage.tokens else None


class Program(Strict, frozen=True):
    command: str
    package: str
    """How to install it."""
    version: str = "--version"
    provider: str = "openai"
    wires: dict[str, str]
    """The formats that it speaks, the usual one first, each with its own name for it: `{api}`."""
    before: str = ""
    """A shell command that prepares the workspace."""
    arguments: str
    model: str
    """Arguments for a model that it finds by its own means."""
    connected: str = ""
    """In place of those, for the model at `{base_url}`."""
    turns: str = ""
    """Arguments for when no gateway counts the turns."""
    writing: str = ""
    reading: str = ""
    """Arguments for the modes ask and plan."""
    env: dict[str, str] = {}
    connected_env: dict[str, str] = {}
    ignore: tuple[str, ...] = ()
    report: str = ""
    """A JSON file in the temp folder, whose `messages` are read in place of stdout."""
    reply: Pick | None = None
    outage: Pick | None = None
    out_of_turns: Pick | None = None
    usage: Counts | None = None


@cache
def programs() -> dict[str, Program]:
    rows = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Program.model_validate(row) for name, row in rows.items()}


def preset(settings: AgentSettings) -> "ProgramAgent":
    return ProgramAgent(settings, programs()[settings.agent])


class ProgramAgent(CommandAgent):
    def __init__(self, settings: AgentSettings, program: Program) -> None:
        self.program = program
        self._versions: dict[str, str] = {}
        super().__init__(settings, program.command)
        self.traits = replace(self.traits, ignore=program.ignore)

    def endpoint(self) -> Endpoint:
        settings, program = self.settings, self.program
        wire = self.options.wire or (usual := resolve(settings, program.provider).wire)
        if wire not in program.wires and (self.options.wire or usual == "messages"):
            raise UsageError(f"{settings.agent} cannot speak {wire}, only {' and '.join(program.wires)}")
        options = settings.options | {"wire": wire if wire in program.wires else next(iter(program.wires))}
        return resolve(settings.model_copy(update={"options": options}), program.provider)

    def check(self, budget: Budget) -> str | None:
        command = self.program.command
        if self.line.words[0] == command and not (self.options.in_sandbox or shutil.which(command)):
            raise UsageError(f"{command} is not installed or not on PATH; get it with `{self.program.package}`")
        return super().check(budget)

    def run(self, context: AgentContext) -> AgentResult:
        program, argv = self.program, self.line.argv(context.workspace)
        with context.clock.paused():
            context.transcript.version = self._version(context, argv)
            if program.before:
                context.workspace.run(program.before)
        env = program.env | (program.connected_env if self.connected else {})
        api = program.wires[self.client.endpoint.wire] if self.client else ""
        done, gateway = self.execute(_reworded(context), [*argv, *self._arguments(context)], env, api=api)
        result, events = self.result(done, gateway), self._events(context, done)
        reply = program.reply and program.reply.last(events)
        if not gateway:
            return self._self_reported(replace(result, output=reply or done.stdout * (not program.reply)), done, events)
        if not gateway.requests and not done.timed_out and context.round == 1:
            raise self._broken("ended without asking the model", done)
        return replace(result, output=reply or gateway.text)

    def _arguments(self, context: AgentContext) -> list[str]:
        program = self.program
        model = (program.connected or program.model) if self.connected else program.model * bool(self.settings.model)
        mode = program.writing if context.mode == "agent" else program.reading
        return shlex.split(f"{program.arguments} {model} {mode} {program.turns * (not self.options.gateway)}")

    def _version(self, context: AgentContext, argv: Sequence[str]) -> str:
        """Asked in the sandbox, which also shows that it starts there."""
        if (place := str(context.task.image)) not in self._versions:
            done = context.workspace.run([*argv, self.program.version], seconds=120, env=self.program.env)
            if done.code != 0:
                raise self._broken("does not start in the sandbox", done)
            found = re.search(r"\d+(\.\d+)+(-[\w.]+)?", done.stdout)
            self._versions[place] = found[0] if found else "unknown"
        return self._versions[place]

    def _broken(self, how: str, done: Completed) -> TrialError:
        said = shorten(done.stderr.strip() or done.stdout.strip(), 1500) or "(no output)"
        return TrialError("runner", f"{self.line.words[0]} {how} (exit code {done.code}): {said}")

    def _events(self, context: AgentContext, done: Completed) -> list[Any]:
        if not self.program.report:
            return list(_json(done.stdout.split("\n")))
        path = f"{context.workspace.session.temp}/{self.program.report}"
        with context.clock.paused():
            text = context.workspace.run(["cat", path], seconds=10, max_output=64 << 20).stdout
        return next((found for report in _json([text]) if isinstance(found := _at(report, "messages"), list)), [])

    def _self_reported(self, result: AgentResult, done: Completed, events: Sequence[Any]) -> AgentResult:
        """Without the gateway, the program's own word is all that we have."""
        program = self.program
        usage = program.usage.usage(events) if program.usage and not done.truncated else None
        if program.out_of_turns and program.out_of_turns.last(events):
            return replace(result, stop="max-turns", usage=usage)
        if complaint := program.outage.last(events) if program.outage else _litellm_error(done):
            if (kind := classify(500, complaint).kind) in ("overflow", "refusal"):
                return replace(result, stop="refusal" if kind == "refusal" else "context-overflow", usage=usage)
            message = f"{self.line.words[0]} could not use its model: {shorten(complaint, 400)}"
            raise TrialError("provider", message, temporary=kind == "temporary")
        return replace(result, usage=usage)


def _reworded(context: AgentContext) -> AgentContext:
    """These programs take a leading / or ! for one of their own commands, and know nothing of our modes."""
    text = f"Task: {context.prompt}" if context.prompt.lstrip().startswith(("/", "!")) else context.prompt
    return replace(context, prompt=text if context.mode == "agent" else f"{text}\n\n{prompt(context.mode)}")


def _litellm_error(done: Completed) -> str | None:
    """One that no reply followed. aider prints its token counts after each."""
    found = _LITELLM_ERROR.findall(done.stderr if done.code else done.stdout.rpartition("\nTokens: ")[2])
    return found[-1] if found else None


def _json(texts: Sequence[str]) -> Iterator[Any]:
    for text in texts:
        with suppress(ValueError, RecursionError):
            yield json.loads(text)


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
