"""One trial of the built-in agent: ask the model, run the tools that it calls, and repeat."""

import json
import re
from dataclasses import replace
from itertools import pairwise

from ..core.errors import WorkspaceError
from ..core.record import Stop
from ..core.text import encodable, shorten
from ..providers.budget import UsedUp
from ..providers.client import Client
from ..providers.conversation import Conversation
from ..providers.faults import PROVOKED, STOPS, Fault
from ..providers.transport import OutOfTime
from ..providers.wires.base import Reply, encode
from .base import AgentContext, AgentResult, Tool
from .prompts import prompt
from .text_protocol import apply_reply, with_files
from .tools import Toolbox, run_call

_CALL_AS_TEXT = re.compile(r'<tool_call>|<function[=\s]|\[TOOL_CALLS\]|"name":\s*"\w+",\s*"(arguments|parameters)"')


class Turns:
    """One trial's conversation. Without tools it follows the text protocol."""

    def __init__(
        self, client: Client, model: str, context: AgentContext, toolbox: Toolbox, tools: list[Tool], instructions: str
    ) -> None:
        self.context, self.toolbox, self.transcript = context, toolbox, context.transcript
        self.tools = {tool.name: tool for tool in tools}
        system = prompt("text" if context.mode == "agent" and not tools else context.mode)
        system = f"{system}\n\n{instructions}".strip()
        offered = [
            {"name": tool.name, "description": tool.description, "parameters": dict(tool.parameters)}
            for tool in self.tools.values()
        ]
        limits = context.limits
        self.conversation = Conversation(client, model, system, offered, limits.max_tokens, limits.seconds)
        self.conversation.say(context.prompt if tools else with_files(context.prompt, context.workspace))
        self.cap = self.conversation.max_tokens
        self.transcript.tools = list(self.tools)
        self.transcript.system(system)
        self.replies: list[Reply] = []

    def run(self) -> AgentResult:
        stop: Stop | None = None
        for _ in range(self.context.limits.turns):
            stop = self._turn()
            if stop == "done" and (message := self.context.follow_up(self.replies[-1].text)):
                self.conversation.say(message)
                stop = None
            if stop:
                break
        last = self.replies[-1] if self.replies else Reply()
        return AgentResult("" if last.end == "cut-off" else last.text, stop or "max-turns", notes=self._diagnosis())

    def _turn(self) -> Stop | None:
        context = self.context
        context.clock.wait(0)
        if context.clock.remaining <= 0:
            return "timeout"
        try:
            reply = self.conversation.reply(context.budget, context.clock)
        except OutOfTime:
            return "timeout"
        except UsedUp as error:
            if error.usage:
                self._record(Reply(usage=error.usage))
            raise
        except Fault as fault:
            if fault.kind == "bad-call":
                return self._bad_call(fault)
            self.transcript.system(str(fault))
            if fault.kind == "provoked":
                self.transcript.note(f"{PROVOKED}: {fault}")
            return STOPS[fault.kind]
        self._record(reply := replace(reply, text=encodable(reply.text), calls=reply.calls * (reply.end == "done")))
        if reply.end in ("refusal", "overflow"):
            return STOPS[reply.end]
        if context.clock.remaining <= 0:
            return "timeout"
        if reply.end == "cut-off":
            return self._object(reply, prompt("cut-off"), 2000)
        if reply.end == "bad-call":
            return self._object(reply, prompt("bad-call").format(problem="The call was malformed."), 2000)
        return self._run_calls(reply) if self.tools else self._apply_text(reply)

    def _record(self, reply: Reply) -> None:
        self.replies.append(replace(reply, echo=()))
        if reply.note:
            self.transcript.note(reply.note)
        self.transcript.reply(
            reply.text,
            [(call.id, call.name, call.arguments) for call in reply.calls],
            reply.usage,
            reasoning=reply.reasoning,
            truncated=reply.end == "cut-off",
            seconds=reply.seconds,
        )

    def _run_calls(self, reply: Reply) -> Stop | None:
        results = []
        for call in reply.calls:
            if self.context.clock.remaining <= 0:
                return "timeout"
            results.append((call, text := run_call(self.tools, call)))
            self.transcript.tool_result(call.id, text)
        self.conversation.answer(reply, results)
        return None if results else "done"

    def _apply_text(self, reply: Reply) -> Stop | None:
        context = self.context
        try:
            written = apply_reply(reply.text, context.prompt, context.workspace) if context.mode == "agent" else []
        except WorkspaceError as error:
            return self._object(reply, prompt("bad-edit").format(problem=error))
        if problems := "".join(map(self.toolbox.after_edit, written)):
            return self._object(reply, prompt("diagnostics").format(problem=problems))
        self.conversation.answer(reply, ())
        return "done"

    def _bad_call(self, fault: Fault) -> Stop | None:
        """The server would not pass on a tool call. That was a turn of the model, and no outage."""
        cut = _unfinished(fault)
        self._record(Reply(fault.generation, end="cut-off" if cut else "done"))
        objection = prompt("cut-off") if cut else prompt("bad-call").format(problem=f"{fault}{self._lacking(fault)}")
        return self._object(Reply(fault.generation), objection, 2000)

    def _lacking(self, fault: Fault) -> str:
        """Servers do not always say which parameter was wrong."""
        named = re.search(r'(?:"name":\s*"|<function=)([\w-]+)', fault.generation)
        if not named or named[1] not in self.tools:
            return ""
        required = self.tools[named[1]].parameters.get("required", ())
        absent = [name for name in required if not re.search(rf'{re.escape(name)}\\?"\s*:', fault.generation)]
        return f" {named[1]} {'lacks' if absent else 'requires'} the parameters: {', '.join(absent or required)}."

    def _object(self, reply: Reply, objection: str, longest: int | None = None) -> Stop | None:
        said = shorten(reply.text, longest) if longest else reply.text
        self.conversation.abridge(reply, said.strip() or "(no text)")
        self.conversation.say(objection)
        self.transcript.user(objection)
        return None

    def _diagnosis(self) -> tuple[str, ...]:
        """Faults of a server's set-up that look like a weak model."""
        sizes = [reply.usage.tokens - (reply.usage.output or 0) for reply in self.replies if reply.usage.tokens]
        idle = bool(self.tools and self.replies) and not any(reply.calls for reply in self.replies)
        conversation = self.conversation
        # No tokenizer gets eight characters of JSON and prose into a token.
        least = len(encode([conversation.system, self.context.prompt])) / 8 + len(encode(conversation.tools)) / 6
        found = {
            "tool-calls-as-text": idle and _CALL_AS_TEXT.search(self.replies[-1].text),
            "tools-not-seen": idle and sizes and len(conversation.system) / 8 < sizes[0] < least,
            "reply-cap-lowered": conversation.max_tokens < self.cap,
            "context-cut": any(later < earlier for earlier, later in pairwise(sizes)),
        }
        return tuple(name for name, seen in found.items() if seen)


def _unfinished(fault: Fault) -> bool:
    """Whether a rejected call broke off, as opposed to being whole and wrong."""
    if re.search(r"unexpected end of|missing closing quote", fault.said):
        return True
    if (start := fault.generation.find("{")) < 0:
        return False
    try:
        json.JSONDecoder(strict=False).raw_decode(text := fault.generation[start:].rstrip())
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or error.pos >= len(text)
    except RecursionError:
        pass
    return False
