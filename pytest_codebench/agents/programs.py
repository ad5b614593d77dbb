"""The well-known command-line agents. What sets them apart is data, in programs.toml."""

import re
import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import jinja2

from ..core.config import AgentSettings, Strict
from ..core.errors import TrialError, UsageError
from ..core.process import MAX_OUTPUT, Completed
from ..core.record import Stop
from ..core.text import shorten
from ..providers.endpoint import Endpoint, resolve
from ..providers.pricing import context_size
from ..providers.wires.base import at
from ..sandbox.base import Package
from ..tasks.tree import file_entry
from .acp_agent import concluded, converse
from .base import EVERYTHING, AgentContext, AgentResult
from .command import CommandAgent
from .home import SKILLS_FOLDER
from .launch import Launch
from .program_output import Complaints, Counts, Pick, parsed
from .prompts import worded
from .skills import index

_TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined)
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False}  # TOML and YAML take no surrogate pairs.
_TEMPLATES.tests["matching"] = lambda text, pattern: bool(re.search(pattern, text))


class Fallback(Strict, frozen=True):
    file: str
    since: tuple[int, ...] = ()
    """The first version that reads it."""


class Program(Strict, frozen=True):
    """Its arguments and `home` files are Jinja templates; `_facts` has their variables."""

    command: str
    installer: Literal["npm", "pip"]
    package: str
    version: str = "--version"
    provider: str = "openai"
    wires: dict[str, str]
    """The formats that it speaks, the usual one first, each with its own name for it: `{api}`."""
    acp: bool = False
    """It speaks the Agent Client Protocol, and so gets its prompts and MCP servers by that."""
    lacks: frozenset[str] = frozenset()
    """What it cannot take: `mcp`, `followups`."""
    finds: tuple[str, ...] = ()
    """The instruction files and folders of skills that it reads in a workspace."""
    fallback: Fallback | None = None
    """An instruction file that it reads only where it finds no other."""
    helper: str | None = None
    """A program that its search and skill tools run, and that it would download if it had the network."""
    skills: str = SKILLS_FOLDER
    """Where in HOME it looks for skills."""
    reads_skills: bool = False
    home: dict[str, str] = {}
    """Its settings, by their paths in HOME. A file that comes out empty is left out."""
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
    resume: str = ""
    """Last arguments, to go on with the conversation that it had before."""
    env: dict[str, str] = {}
    ignore: tuple[str, ...] = ()
    report: str = ""
    """A JSON file in the temp folder, whose `messages` are read in place of stdout."""
    reply: Pick | None = None
    out_of_turns: Pick | None = None
    usage: Counts | None = None
    complaint: str = "(?!)"
    """Matches a line that reports a failed request, with the cause as its group."""
    answered: str | None = None
    """Matches a line that shows that the model has answered since."""

    def as_package(self) -> Package:
        return Package(self.installer, self.package, self.command)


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
        takes = EVERYTHING - program.lacks
        if not (self.options.gateway or program.acp):  # Each start would have the whole limit on turns.
            takes -= {"followups"}
        self.traits = replace(self.traits, ignore=program.ignore, takes=takes, reads_skills=program.reads_skills)
        if self.line.words[0] == program.command and not self.options.in_sandbox:
            package = replace(program.as_package(), version=self.options.version)
            self.traits = replace(self.traits, package=package)
        if "max_output" not in settings.options:  # Their events repeat all that their tools print.
            self.options = self.options.model_copy(update={"max_output": 16 * MAX_OUTPUT})

    def endpoint(self) -> Endpoint:
        settings, program = self.settings, self.program
        wire = self.options.wire or (usual := resolve(settings, program.provider).wire)
        if wire not in program.wires and (self.options.wire or usual in ("messages", "gemini")):
            raise UsageError(f"{settings.agent} cannot speak {wire}, only {' and '.join(program.wires)}")
        options = settings.options | {"wire": wire if wire in program.wires else next(iter(program.wires))}
        return resolve(settings.model_copy(update={"options": options}), program.provider)

    def run(self, context: AgentContext) -> AgentResult:
        program, argv = self.program, self.line.argv(context.workspace)
        with context.clock.paused():
            context.transcript.version = self._version(context, argv)
            self._check_helper(context)
            if program.before:
                context.workspace.run(program.before)
        wire = self._wire()
        try:
            return self._run_on(wire, context, argv)
        except TrialError:
            if self._wire() == wire or context.transcript.turns:
                raise
        return self._run_on(self._wire(), context, argv)

    def _wire(self) -> str:
        """Some models take tools only on Responses, which we learn from the first refusal."""
        assert self.client
        must_change = self.client.needs_responses and "responses" in self.program.wires
        return "responses" if must_change else self.client.endpoint.wire

    def _run_on(self, wire: str, context: AgentContext, argv: list[str]) -> AgentResult:
        program = self.program
        complaints = Complaints(program.complaint, program.answered, self.endpoint().options.retries)
        with self.launch(context, program.env) as launch:
            facts = self._settle_in(launch, wire)
            if program.acp:
                result = converse(launch, argv + self._arguments(facts), complaints)
            else:
                done = self._converse(launch, argv, facts, complaints)
        return concluded(launch, result) if program.acp else self._result(launch, done, complaints)

    def _settle_in(self, launch: Launch, wire: str) -> dict[str, Any]:
        """Write the arm and the program's settings to its HOME. Returns the variables of its templates."""
        launch.values["api"] = self.program.wires[wire]
        launch.give(self._finds(launch.context), self.program.skills)
        facts = self._facts(launch) | {"wire": wire}
        texts = {path: _template(text).render(facts) for path, text in self.program.home.items()}
        if files := {path: file_entry(text) for path, text in texts.items() if text.strip()}:
            launch.put(files)
        return facts

    def _finds(self, context: AgentContext) -> tuple[str, ...]:
        finds, fallback = self.program.finds, self.program.fallback
        version = tuple(map(int, re.findall(r"\d+", context.transcript.version or "")))
        if fallback and version >= fallback.since and not any(name in context.workspace.start for name in finds):
            return (*finds, fallback.file)
        return finds

    def _facts(self, launch: Launch) -> dict[str, Any]:
        context, endpoint, finds = launch.context, self.endpoint(), self._finds(launch.context)
        skills = context.arm.unseen_skills(finds)
        return {
            **launch.values,
            "connected": self.connected,
            "context_tokens": self.options.context_tokens or context_size(endpoint, self.model),
            "max_tokens": context.limits.max_tokens or endpoint.preset.max_tokens,
            "instructions": context.arm.told(context.workspace, finds),
            "skills": [skill.name for skill in skills],
            "skill_index": index(skills, launch.values["skills_dir"]),
            "servers": launch.server_urls,
            "tool_index": launch.tool_index(),
        }

    def _arguments(self, facts: dict[str, Any]) -> list[str]:
        program = self.program
        parts = [program.arguments]
        if self.connected:
            parts.append(program.connected or program.model)
        elif self.settings.model:
            parts.append(program.model)
        parts.append(program.writing if facts["mode"] == "agent" else program.reading)
        if not self.options.gateway:
            parts.append(program.turns)
        return shlex.split(_template(" ".join(parts)).render(facts))

    def _converse(self, launch: Launch, argv: list[str], facts: dict[str, Any], complaints: Complaints) -> Completed:
        """Start it once for each message. It keeps the history in its HOME."""
        program, context = self.program, launch.context
        words = argv + self._arguments(facts)
        done = launch.run(words, worded(context.prompt, context.mode), complaints)
        while done.code == 0 and launch.gateway and launch.gateway.requests and launch.can_go_on():
            if not (message := context.follow_up(launch.gateway.text)):
                break
            done = launch.run(words + shlex.split(program.resume), worded(message, context.mode))
        return done

    def _result(self, launch: Launch, done: Completed, complaints: Complaints) -> AgentResult:
        program, context, gateway = self.program, launch.context, launch.gateway
        result, events = launch.result_of(done), self._events(context, done)
        reply = program.reply and program.reply.last(events)
        if not gateway:
            usage = program.usage.usage(events) if program.usage and not done.truncated else None
            stop = self._reported_stop(events, complaints) or result.stop
            return replace(result, output=(reply or "") if program.reply else done.stdout, stop=stop, usage=usage)
        if not gateway.requests and not done.timed_out and context.round == 1:
            raise self._broken("ended without asking the model", done)
        return replace(result, output=reply if reply and result.stop == "done" else gateway.text)

    def _version(self, context: AgentContext, argv: Sequence[str]) -> str:
        """Asked in the sandbox, which also shows that it starts there."""
        if (place := str(context.task.image)) not in self._versions:
            done = context.workspace.run([*argv, self.program.version], seconds=120, env=self.program.env)
            if done.code != 0:
                raise self._broken("does not start in the sandbox", done)
            found = re.search(r"\d+(\.\d+)+(-[\w.]+)?", done.stdout)
            self._versions[place] = found[0] if found else "unknown"
        wanted, version = self.options.version or "", self._versions[place]
        if wanted[:1].isdigit() and not f"{version}.".startswith(f"{wanted}."):
            raise TrialError("runner", f"the option `version` asks for {wanted}, but {argv[0]} here is {version}")
        return version

    def _check_helper(self, context: AgentContext) -> None:
        helper = self.program.helper
        if not helper or self.traits.network or context.workspace.run([helper, "--version"]).code == 0:
            return
        lack = f"{self.program.command}'s search and skill tools need `{helper}`, which is not installed in the sandbox"
        if context.arm.skills:
            raise TrialError("runner", lack)
        context.transcript.note(lack)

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
        return complaints.stop(self.line.words[0])


@cache
def _template(text: str) -> jinja2.Template:
    return _TEMPLATES.from_string(text)
