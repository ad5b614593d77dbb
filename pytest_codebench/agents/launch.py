"""One trial of a program: its gateway, what its arm gives it, and the values of its placeholders."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from ..core.config import Many, Strict
from ..core.errors import TrialError
from ..core.process import MAX_OUTPUT, Completed
from ..core.record import Stop
from ..core.text import encodable
from ..providers.client import Client
from ..providers.gateway import Allowance, Gateway
from ..providers.wires.base import encode
from ..tasks.tree import FOLDER, Tree, file_entry
from .base import AgentContext, AgentResult
from .home import OUR_FOLDER, SKILLS_FOLDER, put_in_home, skill_files
from .mcp import running_servers
from .mcp_relay import Relay
from .program_output import Complaints
from .prompts import prompt

LONGEST_ARGUMENT = (128 << 10) - 1
"""Linux takes no more bytes in one argument or variable."""

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_NOT_STARTED = r"(?:{}: [^:\n]+|\S*env: \S+: No such file or directory)\n?"
_INSTRUCTIONS, _MCP_CONFIG, _MCP_COMMAND = (
    f"{OUR_FOLDER}/{name}" for name in ("instructions.md", "mcp.json", "mcp_command.py")
)


class ProgramOptions(Strict, frozen=True):
    gateway: bool = True
    network: bool | None = None
    seconds: float | None = Field(None, gt=0)
    max_output: int = Field(MAX_OUTPUT, ge=2)
    in_sandbox: bool = False
    version: str | None = Field(None, pattern=r"^\w[\w.+-]*$")
    side_models: Many[str] = ()
    context_tokens: int | None = Field(None, gt=0)
    auth: str | None = None
    # The provider reads these.
    provider: str | None = None
    wire: str | None = None
    retries: int | None = None
    stall_seconds: float | None = None


class Launch(ExitStack):
    """All that the program talks to lasts until this is closed, however often the program is started."""

    def __init__(self, context: AgentContext, name: str, options: ProgramOptions) -> None:
        super().__init__()
        self.context, self.name, self.options = context, name, options
        self.gateway: Gateway | None = None
        self.relay: Relay | None = None
        self.env: dict[str, str] = {}
        """With placeholders."""
        self.passed_env: dict[str, str] = {}
        """The user's own values, in which nothing is filled in."""
        session = context.workspace.session
        self.values = {"workspace": session.root, "temp": session.temp, "prompt_file": f"{session.temp}/prompt.md"}
        self.values |= {"mode": context.mode, "turns": str(context.limits.turns)}
        if options.seconds and options.seconds < context.clock.remaining:
            context.clock.refund(options.seconds - context.clock.remaining)

    def connect(self, client: Client | None, model: str) -> None:
        """Start the arm's MCP servers and the gateway."""
        context, limits, url, key = self.context, self.context.limits, "", ""
        if servers := self.enter_context(running_servers(context)):
            self.relay = Relay(servers, context)
            self.callback(self.relay.close)
        if client and self.options.gateway:
            allowance = Allowance(model, context.budget, context.clock, limits.turns, limits.seconds, limits.max_tokens)
            allowance = replace(allowance, side_models=self.options.side_models)
            listener, port = context.workspace.listen()
            self.gateway = Gateway(listener, client, allowance, context.transcript, port)
            self.callback(self.gateway.close)
            url, key = self.gateway.base_url, self.gateway.token
        elif client:
            url, key = client.endpoint.url(""), client.endpoint.key or "none"
        self.values |= {"model": model, "base_url": url, "api_root": re.sub(r"/v1(beta)?$", "", url), "api_key": key}

    @property
    def server_urls(self) -> Mapping[str, str]:
        return self.relay.urls if self.relay else {}

    def give(self, finds: Collection[str] = (), skills_folder: str = SKILLS_FOLDER) -> None:
        """Put the arm in HOME, except for what the program `finds` in the workspace by itself."""
        arm = self.context.arm
        servers = {name: {"type": "http", "url": url} for name, url in self.server_urls.items()}
        files = {
            _INSTRUCTIONS: file_entry(arm.told(self.context.workspace, finds)),
            _MCP_CONFIG: file_entry(encode({"mcpServers": servers})),
            _MCP_COMMAND: file_entry(Path(__file__).with_name("mcp_command.py").read_bytes()),
            **skill_files(arm.unseen_skills(finds), skills_folder),
        }
        home = self.put({skills_folder: FOLDER, **files})
        places = {"instructions_file": _INSTRUCTIONS, "mcp_config": _MCP_CONFIG, "skills_dir": skills_folder}
        self.values |= {"home": home, **{name: f"{home}/{path}" for name, path in places.items()}}

    def put(self, files: Tree) -> str:
        with self.context.clock.paused():
            return put_in_home(self.context.workspace, files)

    def tool_index(self) -> str:
        """How to call the MCP tools from a shell, after `give`."""
        if not self.relay:
            return ""
        lines = [prompt("mcp-command").format(script=f"{self.values['home']}/{_MCP_COMMAND}")]
        for name, server in self.relay.servers.items():
            lines += [
                f"- {name} {tool.name}: {tool.description or ''} {encode(tool.input_schema)}" for tool in server.tools
            ]
        return "\n".join(lines)

    def filled(self, argv: Sequence[str], message: str = "") -> tuple[list[str], dict[str, str]]:
        """The command and its variables."""
        # From round 2 the prompt quotes the agent's own output, which must not be able to turn a failure into an error.
        message = message if self.context.round == 1 else message.replace("\0", "\ufffd")
        values = self.values | {"prompt": encodable(message)}
        env = {name: _filled(values, text) for name, text in self.env.items()}
        return [_filled(values, word) for word in argv], env | self.passed_env

    def over(self, complaints: Complaints | None = None) -> bool:
        if self.gateway:
            return self.gateway.over()
        return self.context.clock.remaining <= 0 or bool(complaints and complaints.over())

    def can_go_on(self) -> bool:
        """Whether the model has ended its reply in the ordinary way, so that it can be given another message."""
        return not self.over() and not (self.gateway and self.gateway.outcome())

    def log(self, chunk: bytes) -> None:
        self.context.transcript.sink.log("agent.log", chunk)

    def run(self, argv: Sequence[str], message: str, complaints: Complaints | None = None) -> Completed:
        """Run the program to its end, or to that of its time, turns or provider."""
        workspace, used = self.context.workspace, placeholders([*argv, *self.env.values()])
        if "prompt_file" in used:
            workspace.run(["sh", "-c", 'cat > "$0"', self.values["prompt_file"]], stdin=message)

        def hear(chunk: bytes) -> None:
            self.log(chunk)
            if complaints:
                complaints.hear(chunk)

        words, env = self.filled(argv, message)
        stdin = "" if used & {"prompt", "prompt_file"} else message
        done = workspace.run(
            words,
            seconds=float("inf"),
            until=lambda: self.over(complaints),
            stdin=stdin,
            env=env,
            max_output=self.options.max_output,
            on_output=hear,
        )
        if done.code in (126, 127) and re.fullmatch(_NOT_STARTED.format(re.escape(argv[0])), done.output):
            raise TrialError("runner", f"cannot start agent '{self.name}': {done.stderr.strip()}")
        if done.code:
            workspace.crashed(done.stderr)
        return done

    def result_of(self, done: Completed) -> AgentResult:
        stop: Stop = "timeout" if done.timed_out else "error" if done.code else "done"
        result = self.settled(
            AgentResult(done.stdout, stop, notes=(f"the program exited with {done.code}",) if done.code else ())
        )
        if done.truncated:
            return replace(
                result, notes=(*result.notes, f"the program's output was cut to {self.options.max_output} bytes")
            )
        return result

    def settled(self, own: AgentResult) -> AgentResult:
        """After closing: the program's account of its end, unless the gateway knows the cause. Raises TrialError."""
        if self.gateway and (cause := self.gateway.outcome()):
            return replace(own, stop=cause, notes=())
        return own


def placeholders(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in _PLACEHOLDER.findall(text)}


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
