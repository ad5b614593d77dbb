"""The built-in agent: a model, with the tools that the settings give it."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from ..core.clock import Clock
from ..core.config import OPTIONS_ARE_SHARED, AgentSettings
from ..core.errors import TrialError, UsageError, WorkspaceError, suggestion
from ..core.text import decode
from ..providers.budget import Budget
from ..providers.client import Client
from ..providers.conversation import Conversation
from ..providers.endpoint import Options, resolve
from ..providers.faults import Fault
from ..providers.pricing import priced
from ..providers.transport import OutOfTime
from .base import EVERYTHING, AgentContext, AgentResult, Tool, Traits
from .home import SKILLS_FOLDER, put_in_home, skill_files
from .lsp import Diagnostics
from .mcp import mcp_tools, running_servers
from .skills import MAIN_FILE, Skill, index
from .tools import Toolbox
from .turns import Turns

WARM_UP_SECONDS = 600

_SKILL_PARAMETERS = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "file": {"type": "string"}},
    "required": ["name"],
}


class ToolLoop:
    def __init__(self, settings: AgentSettings) -> None:
        self.settings = settings
        self.endpoint = endpoint = resolve(settings)
        self.client = Client(endpoint)
        self.model = endpoint.model or endpoint.preset.model or "default"
        self.as_text = endpoint.options.protocol == "text" or endpoint.wire == "http"
        self.traits = Traits(
            endpoint.provider,
            metered=True,
            key_env=endpoint.key_env,
            check=self.check,
            takes=EVERYTHING - {"mcp"} if self.as_text else EVERYTHING,
            reads_skills=self.as_text,
        )

    def check(self, budget: Budget) -> str:
        if stray := sorted(self.settings.options.keys() - Options.model_fields.keys()):
            raise UsageError(
                f"agent '{self.settings.name}' has no option '{stray[0]}'.{suggestion(stray[0], Options.model_fields)} "
                + OPTIONS_ARE_SHARED
            )
        if self.settings.mcp and self.as_text:
            raise UsageError(f"--mcp needs tool calls, and agent '{self.settings.name}' uses the text protocol")
        return self.client.check(budget)

    def prepare(self) -> None:
        """Load the price list, and have a local server load its model. Trials report whatever goes wrong."""
        priced(self.endpoint, self.model)
        if self.endpoint.preset.local:
            once = self.endpoint.options.model_copy(update={"retries": 0, "stall_seconds": WARM_UP_SECONDS})
            conversation = Conversation(Client(replace(self.endpoint, options=once)), self.model, max_tokens=1)
            conversation.say("Hi")
            with suppress(Fault, TrialError, OutOfTime):
                conversation.reply(Budget(), Clock(WARM_UP_SECONDS))

    def run(self, context: AgentContext) -> AgentResult:
        with ExitStack() as stack:
            stack.callback(context.transcript.save)
            toolbox, lsp = Toolbox(context.workspace, context.clock), None
            if self.settings.lsp and context.mode == "agent":
                lsp = stack.enter_context(Diagnostics(context.workspace, context.clock))
                toolbox = replace(toolbox, after_edit=lsp.of)
            tools = [] if self.as_text else [*toolbox.tools(context.mode), *context.tools]
            if context.arm.skills and not self.as_text:
                tools.append(_skill_tool(context.arm.skills))
            tools += mcp_tools(stack.enter_context(running_servers(context)), [tool.name for tool in tools])
            result = Turns(self.client, self.model, context, toolbox, tools, self._instructions(context)).run()
            return replace(result, notes=(*result.notes, "lsp-failed")) if lsp and lsp.failed else result

    def _instructions(self, context: AgentContext) -> str:
        """What the arm adds to the system prompt. A skill's scripts are put where `bash` can run them."""
        skills, parts = context.arm.skills, [context.arm.told(context.workspace)]
        if self.as_text:
            parts += [decode(skill.files[MAIN_FILE].read()) for skill in skills]
        elif skills:
            put_in_home(context.workspace, skill_files(skills))
            parts.append(index(skills, f"~/{SKILLS_FOLDER}", "skill-tool"))
        return "\n\n".join(filter(None, parts))


def _skill_tool(skills: Sequence[Skill]) -> Tool:
    files = {skill.name: skill.files for skill in skills}

    def load(arguments: Mapping[str, Any]) -> str:
        name, path = arguments.get("name"), arguments.get("file") or MAIN_FILE
        if name not in files:
            raise WorkspaceError(f"there is no skill '{name}'. The skills are: {', '.join(files)}")
        if path not in files[name]:
            raise WorkspaceError(f"the skill has no file '{path}'. Its files are: {', '.join(files[name])}")
        return decode(files[name][path].read(), "replace")

    return Tool("skill", "Load a skill's instructions, or with `file` another of its files.", _SKILL_PARAMETERS, load)
