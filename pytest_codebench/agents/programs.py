"""The well-known command-line agents. What sets them apart is data, in programs.toml."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..core.config import AgentSettings, Strict
from ..core.errors import TrialError, UsageError
from ..core.process import MAX_OUTPUT, Completed
from ..core.record import Stop
from ..core.text import shorten
from ..providers.budget import Budget
from ..providers.endpoint import Endpoint, resolve
from ..providers.faults import classify
from ..providers.gateway import STOPS
from ..providers.wires.base import at
from .base import AgentContext, AgentResult
from .command import CommandAgent
from .program_output import Complaints, Counts, Pick, parsed
from .prompts import prompt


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
    out_of_turns: Pick | None = None
    usage: Counts | None = None
    complaint: str
    """Matches a line that reports a failed request, with the cause as its group."""
    answered: str | None = None
    """Matches a line that shows that the model has answered since."""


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
        if "max_output" not in settings.options:  # Their events repeat all that their tools print.
            self.options = self.options.model_copy(update={"max_output": 16 * MAX_OUTPUT})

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
        endpoint = self.endpoint()
        complaints = Complaints(program.complaint, program.answered, endpoint.options.retries)
        argv += self._arguments(context)
        done, gateway = self.execute(_reworded(context), argv, env, complaints, api=program.wires[endpoint.wire])
        result, events = self.result(done, gateway), self._events(context, done)
        reply = program.reply and program.reply.last(events)
        if not gateway:
            usage = program.usage.usage(events) if program.usage and not done.truncated else None
            stop = self._reported_stop(events, complaints) or result.stop
            return replace(result, output=(reply or "") if program.reply else done.stdout, stop=stop, usage=usage)
        if not gateway.requests and not done.timed_out and context.round == 1:
            raise self._broken("ended without asking the model", done)
        return replace(result, output=reply if reply and result.stop == "done" else gateway.text)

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
            return list(parsed(done.stdout.split("\n")))
        path = f"{context.workspace.session.temp}/{self.program.report}"
        with context.clock.paused():
            text = context.workspace.run(["cat", path], seconds=10, max_output=64 << 20).stdout
        return next((found for report in parsed([text]) if isinstance(found := at(report, "messages"), list)), [])

    def _reported_stop(self, events: Sequence[Any], complaints: Complaints) -> Stop | None:
        """Without the gateway, the program's own word is all that we have."""
        if self.program.out_of_turns and self.program.out_of_turns.among(events):
            return "max-turns"
        if not complaints.said:
            return None
        if (kind := classify(500, complaints.said[-1]).kind) in STOPS:
            return STOPS[kind]
        message = f"{self.line.words[0]} could not use its model: {shorten(complaints.said[-1], 400)}"
        raise TrialError("provider", message, temporary=kind == "temporary")


def _reworded(context: AgentContext) -> AgentContext:
    """These programs take a leading / or ! for one of their own commands, and know nothing of our modes."""
    text = f"Task: {context.prompt}" if context.prompt.lstrip().startswith(("/", "!")) else context.prompt
    return replace(context, prompt=text if context.mode == "agent" else f"{text}\n\n{prompt(context.mode)}")
