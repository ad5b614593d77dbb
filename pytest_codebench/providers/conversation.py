"""A history that only grows, since thinking blocks are bound to all that came before them, and so are caches."""

import re
from collections.abc import Sequence
from typing import Any

from ..core.clock import Clock
from ..core.config import AgentSettings
from ..core.errors import TrialError
from ..core.usage import Usage
from .budget import SHORTEST_REPLY, Budget
from .client import Client, Order
from .endpoint import resolve
from .faults import Fault
from .transport import OutOfTime
from .wires import WIRES, wire_of
from .wires.base import Call, Json, Reply, Request, encode

# A server that refuses one of these by name can do without it.
_OPTIONAL = re.compile(
    r"\b(stream_options|cache_control|reasoning_content|reasoning_details|extra_content)\b"
    r"|['\"`.](reasoning|include|store|stream)['\"`:]"
)
_CAP_TOO_HIGH = re.compile(r"max_(completion_|output_|new_)?tokens|in the completion|\d+ output tokens")
_SMALLEST_CAP = 1024


class Conversation:
    def __init__(
        self,
        client: Client,
        model: str,
        system: str = "",
        tools: Sequence[Json] = (),
        max_tokens: int | None = None,
        patience: float = float("inf"),
    ) -> None:
        self.client, self.model, self.system, self.tools, self.patience = client, model, system, tools, patience
        self.max_tokens = max_tokens or client.endpoint.preset.max_tokens
        self.wire = WIRES["responses"] if client.needs_responses else wire_of(client.endpoint)
        self.history: list[Json] = []
        self._tokens = 0
        self._answered = False

    def say(self, text: str, role: str = "user") -> None:
        self.history.append({"role": role, "content": text})

    def abridge(self, reply: Reply, text: str) -> None:
        """Enter a reply that cannot be repeated whole. DeepSeek wants its thinking back with each."""
        self.say(text, "assistant")
        if any("reasoning_content" in entry for entry in (*self.history, *reply.echo)):
            self.history[-1]["reasoning_content"] = reply.reasoning

    def answer(self, reply: Reply, results: Sequence[tuple[Call, str]]) -> None:
        self.history += [*reply.echo, *self.wire.results(results)]

    def reply(self, budget: Budget, clock: Clock) -> Reply:
        """The model's next turn, which is not yet in the history. A Fault is the model's own doing."""
        while True:
            refused = frozenset(self.client.refused)
            control = harmless(self.client, self.model).order() if self._answered else None
            try:
                reply, _ = self.client.send(self.order(control), budget, clock)
            except Fault as fault:
                self._answered |= fault.kind == "bad-call"
                if fault.kind == "wire" and self._change_wire():
                    continue
                if fault.kind in ("rejected", "overflow") and self._adapt(fault, refused):
                    continue
                if fault.kind in ("rejected", "wire"):
                    raise self.client.give_up(fault, self.model, budget) from None
                raise
            self._tokens, self._answered = reply.usage.tokens or 0, True
            return reply

    def order(self, control: Order | None = None) -> Order:
        return Order(self.wire, self.model, self._body, self.max_tokens, self._tokens, self.patience, control=control)

    def _change_wire(self) -> bool:
        """Only before the first reply, since replies are kept in their wire's form."""
        if self._answered or self.wire is not WIRES["chat"]:
            return False
        self.wire, self.client.needs_responses = WIRES["responses"], True
        return True

    def _adapt(self, fault: Fault, refused: frozenset[str]) -> bool:
        """Change what the server complained of. `refused` is what we knew when we sent the request."""
        named = {long or short for long, short in _OPTIONAL.findall(fault.said)}
        if re.search(r"must be passed|[Mm]issing", fault.said):
            named = set()
        if self.wire is WIRES["chat"] and re.search(r"max_tokens.*not supported.*max_completion_tokens", fault.said):
            named = {"max_tokens"}
        if fault.kind == "rejected" and named:
            self.client.refused |= named
            return not named <= refused
        if _CAP_TOO_HIGH.search(fault.said) and self.max_tokens > _SMALLEST_CAP:
            self.max_tokens = max(_SMALLEST_CAP, self.max_tokens // 2)
            return True
        return False

    def _body(self, max_tokens: int) -> bytes:
        endpoint, refused = self.client.endpoint, frozenset(self.client.refused)
        cap_field = "max_completion_tokens" if "max_tokens" in refused else endpoint.preset.cap_field
        history = [_without(entry, refused) for entry in self.history] if refused else self.history
        request = Request(self.model, self.system, history, self.tools, max_tokens, cap_field, endpoint.options)
        body = {key: value for key, value in self.wire.body(request).items() if key not in refused}
        for key, value in endpoint.options.body.items():
            both = isinstance(value, dict) and isinstance(body.get(key), dict)
            body[key] = body[key] | value if both else value
        return encode({key: value for key, value in body.items() if value is not None}).encode()


def harmless(client: Client, model: str) -> Conversation:
    """A request that any working server answers."""
    conversation = Conversation(client, model, max_tokens=SHORTEST_REPLY)
    conversation.say("Say OK.")
    return conversation


def _without(entry: Json, names: frozenset[str]) -> Json:
    kept: dict[str, Any] = {key: value for key, value in entry.items() if key not in names}
    return kept | (
        {"tool_calls": [_without(call, names) for call in kept["tool_calls"]]} if "tool_calls" in kept else {}
    )


def ask(settings: AgentSettings, budget: Budget, prompt: str, clock: Clock | None = None) -> tuple[str, Usage]:
    """One plain question. Raises UsageError for bad settings, and TrialError for all but a whole answer."""
    client = Client(resolve(settings))
    conversation = Conversation(client, client.check(budget))
    conversation.say(prompt)
    try:
        reply = conversation.reply(budget, clock or Clock(600))
    except Fault as fault:
        raise client.give_up(fault, conversation.model, budget) from None
    except OutOfTime:
        raise TrialError("provider", f"{client.endpoint.name} did not finish its answer in time") from None
    if reply.end != "done":
        raise TrialError("provider", f"{client.endpoint.name} gave no whole answer ({reply.end})")
    return reply.text, reply.usage
