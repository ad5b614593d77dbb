"""The built-in agent: a model, with the tools that the settings give it."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from ..core.clock import Clock
from ..core.config import OPTIONS_ARE_SHARED, AgentSettings
from ..core.errors import TrialError, UsageError, suggestion
from ..providers.budget import Budget
from ..providers.client import Client
from ..providers.conversation import Conversation
from ..providers.endpoint import Options, resolve
from ..providers.faults import Fault
from ..providers.pricing import priced
from ..providers.transport import OutOfTime
from .base import AgentContext, AgentResult, Traits
from .lsp import Diagnostics
from .tools import Toolbox
from .turns import Turns

WARM_UP_SECONDS = 600


class ToolLoop:
    def __init__(self, settings: AgentSettings) -> None:
        self.settings = settings
        self.endpoint = endpoint = resolve(settings)
        self.client = Client(endpoint)
        self.model = endpoint.model or endpoint.preset.model or "default"
        self.as_text = endpoint.options.protocol == "text" or endpoint.wire == "http"
        self.traits = Traits(endpoint.provider, metered=True, key_env=endpoint.key_env, check=self.check)

    def check(self, budget: Budget) -> str:
        if stray := sorted(self.settings.options.keys() - Options.model_fields.keys()):
            raise UsageError(
                f"agent '{self.settings.name}' has no option '{stray[0]}'.{suggestion(stray[0], Options.model_fields)} "
                + OPTIONS_ARE_SHARED
            )
        if self.settings.mcp:
            from .mcp import load_servers

            if self.as_text:
                raise UsageError(f"--mcp needs tool calls, and agent '{self.settings.name}' uses the text protocol")
            load_servers(self.settings.mcp)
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
            if self.settings.mcp:
                from .mcp import load_servers, mcp_tools

                tools += stack.enter_context(
                    mcp_tools(load_servers(self.settings.mcp), context, [t.name for t in tools])
                )
            result = Turns(self.client, self.model, context, toolbox, tools).run()
            return replace(result, notes=(*result.notes, "lsp-failed")) if lsp and lsp.failed else result
