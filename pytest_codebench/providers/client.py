"""Getting one reply from a provider: within the budget, through its passing faults, and priced."""

import json
import random
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote as url_quote

from ..core.clock import Clock
from ..core.errors import TrialError, UsageError
from ..core.text import Redactor
from ..core.usage import Usage
from .budget import Budget, Spend, UsedUp
from .endpoint import Endpoint
from .faults import Answer, Fault
from .pricing import cost_of, priced
from .transport import Listener, OutOfTime, exchange, get_ready
from .wires import read_reply
from .wires.base import Reply, Wire

FIRST_WAIT = 0.5

FINAL = {
    "unreachable": "cannot reach {name}: {fault}. Check that the server is running, and the base URL.",
    "key": "{name} refused the key ({fault}). Check {key_env}.",
    "credit": "the account at {name} has no credit left ({fault}). Add some, and go on with --resume.",
    "model": "{name} does not serve the model '{model}' ({fault}). Check --model, and the base URL: most end in /v1.",
    "no-tools": "'{model}' at {name} takes no tools ({fault}). Use --agent-option=protocol=text.",
}
_USE_RESPONSES = " Use --agent-option=wire=responses, or another model if the agent speaks only Chat Completions."
_PASSING = ("unreachable", "stalled", "temporary", "rate-limit")


@dataclass(frozen=True)
class Order:
    """A request to send."""

    wire: Wire
    model: str
    body: Callable[[int], bytes]
    """For a reply of at most so many tokens, which near the budget's end is less than `max_tokens`."""
    max_tokens: int
    known_tokens: int = 0
    """The prompt is at least this long."""
    patience: float = float("inf")
    """Silence for this long is a stall, if the options allow longer."""
    headers: Mapping[str, str] = field(default_factory=dict)
    on_chunk: Listener = None
    repeatable: Callable[[], bool] = lambda: True
    """False once part of the answer has been passed on."""
    doubted: bool = False
    """The body may have been made to provoke a complaint, so none is taken to hold for other requests."""
    path: str | None = None
    """If not the wire's."""
    control: "Order | None" = None
    """A harmless request, which shows whether a server's errors come from what the model has put in this one."""


class Client:
    """Serves all the trials of one agent."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.reached = False
        self.refused: set[str] = set()
        """Fields that this server turned out not to take."""
        self.needs_responses = False
        """It turned out to take tools only on the Responses API."""
        self._redact = Redactor([endpoint.key_env])

    def check(self, budget: Budget) -> str:
        """Raise UsageError if no trial could work. Returns the model."""
        self.endpoint.check()
        model = self.endpoint.model or self._only_model() or self.endpoint.preset.model
        if not model:
            raise UsageError(f"name a model of {self.endpoint.name}, with --model or --agent=NAME@MODEL")
        if budget.caps.cost is not None and not priced(self.endpoint, model):
            raise UsageError(
                f"--max-cost cannot hold, since the price of '{model}' is unknown. Give `prices = {{input = ..., "
                "output = ...}` in the agent's profile in codebench.toml, or use --max-total-tokens."
            )
        get_ready(self.endpoint)
        return model

    def send(self, order: Order, budget: Budget, clock: Clock) -> tuple[Reply, Answer]:
        """Raises TrialError, OutOfTime, Cancelled, or a Fault that the model or the request itself caused."""
        started, faults = time.monotonic(), list[Fault]()
        while not (stop := budget.stopped(self._account(), self._account(order.model))):
            left = clock.remaining
            try:
                return self._try(order, budget, clock)
            except Fault as fault:
                if fault.kind not in _PASSING and (order.doubted or fault.kind not in FINAL):
                    raise
                clock.refund(left - clock.remaining)
                faults.append(fault)
            if not (order.repeatable() and self._hopeful(faults, time.monotonic() - started)):
                if order.control and order.repeatable() and all(fault.may_be_provoked for fault in faults):
                    return self._cross_check(order, order.control, faults[-1], budget, clock)
                raise self.give_up(faults[-1], order.model, budget)
            clock.wait(_pause(faults))
        raise stop

    def _cross_check(
        self, order: Order, control: Order, fault: Fault, budget: Budget, clock: Clock
    ) -> tuple[Reply, Answer]:
        """Ask for both in turn, twice. A server that answers each control, and never the order, is not down."""
        for _ in range(2):
            try:
                with clock.paused():
                    self._try(control, budget, clock)
            except Fault:
                raise self.give_up(fault, order.model, budget) from None
            try:
                return self._try(order, budget, clock)
            except Fault as again:
                if not (again.may_be_provoked and order.repeatable()):
                    raise self.give_up(again, order.model, budget) from None
        fault.kind = "provoked"
        raise fault

    def _hopeful(self, faults: list[Fault], seconds: float) -> bool:
        kind, retries = faults[-1].kind, self.endpoint.options.retries
        if kind == "unreachable" and not self.reached and seconds > FIRST_WAIT:
            return False
        # Rate limits are by the minute, so they get the tries that it takes to see one out.
        within = len(faults) <= retries * (1.6 if kind == "rate-limit" else 1)
        return kind in _PASSING and within and sum(fault.kind == "stalled" for fault in faults) < 3

    def give_up(self, fault: Fault, model: str, budget: Budget) -> TrialError:
        """The trial's error. A fault that every trial would meet also stops the provider for the whole run."""
        name = self.endpoint.name
        if fault.kind not in FINAL:
            message = f"{name} failed: {fault}{_USE_RESPONSES if fault.kind == 'wire' else ''}"
            return TrialError("provider", self._redact(message), temporary=fault.kind in _PASSING)
        message = FINAL[fault.kind].format(name=name, fault=fault, model=model, key_env=self.endpoint.key_env)
        return budget.stop(self._account(model if fault.kind in ("model", "no-tools") else ""), self._redact(message))

    def _account(self, model: str = "") -> str:
        return f"{self.endpoint.name} {self.endpoint.key_env} {model}"

    def _try(self, order: Order, budget: Budget, clock: Clock) -> tuple[Reply, Answer]:
        endpoint, body = self.endpoint, order.body(order.max_tokens)
        prompt = max(len(body) // 3, order.known_tokens)
        hour_writes = prompt if b'"ttl":"1h"' in body else 0

        def quote(length: int) -> Spend:
            uses = Usage(input=prompt, output=length), Usage(input=0, cache_write=prompt, output=length)
            return Spend(
                max(cost_of(endpoint, order.model, use, hour_writes) or 0.0 for use in uses), 1, prompt + length
            )

        reservation = budget.reserve(quote, order.max_tokens, clock)
        shortened, spend, billed = bool(reservation.shortened_by), reservation.held, None
        try:
            reply, answer = self._exchange(order, order.body(reservation.max_tokens) if shortened else body, clock)
            if (tokens := reply.usage.tokens) is not None:
                spend, billed = Spend(reply.usage.cost or 0.0, 1, tokens), reply.usage
        except Fault as fault:
            if fault.status != 200 and fault.kind != "bad-call":  # Refused requests are not billed.
                spend = Spend(requests=int(fault.kind != "unreachable"))
            elif fault.usage and fault.usage.tokens is not None and fault.kind != "bad-call":
                spend = Spend(cost_of(endpoint, order.model, fault.usage) or 0.0, 1, fault.usage.tokens)
            raise
        finally:
            budget.settle(reservation, spend, billed)
        if shortened and reply.end == "cut-off":  # That is our doing, and must not count against the model.
            raise UsedUp(reservation.shortened_by, reply.usage)
        return reply, answer

    def _exchange(self, order: Order, body: bytes, clock: Clock) -> tuple[Reply, Answer]:
        endpoint, started = self.endpoint, time.monotonic()
        headers, patience = {**endpoint.headers(), **order.headers}, min(order.patience, endpoint.options.stall_seconds)
        url = endpoint.url((order.path or order.wire.path).format(model=url_quote(order.model.removeprefix("models/"))))
        answer = exchange(endpoint, url, headers, body, clock, patience, order.on_chunk)
        self.reached = True
        if answer.status >= 300:
            answer = replace(answer, body=self._redact(answer.body))
        try:
            reply = read_reply(order.wire, answer.status, answer.body)
        except Fault as fault:
            fault.answer = replace(answer, body=self._redact(answer.body))
            raise
        usage = reply.usage.model_copy(update={"cost": cost_of(endpoint, order.model, reply.usage, reply.hour_writes)})
        return replace(reply, usage=usage, seconds=time.monotonic() - started), answer

    def _only_model(self) -> str | None:
        endpoint = self.endpoint
        if endpoint.wire in ("http", "gemini") or (endpoint.preset.host and not endpoint.preset.local):
            return None
        path, listing, name = (
            ("/api/tags", "models", "name") if endpoint.wire == "ollama" else ("/models", "data", "id")
        )
        with suppress(Fault, OutOfTime, ValueError, LookupError, TypeError):
            answer = exchange(endpoint, endpoint.url(path), endpoint.headers(), None, Clock(3), 3)
            (only,) = json.loads(answer.body)[listing]
            return str(only[name])
        return None


def _pause(faults: list[Fault]) -> float:
    """With jitter, so that trials that failed together do not return together."""
    if (asked := faults[-1].asked_wait) is not None:
        return asked * random.uniform(1, 1.2)
    return min(FIRST_WAIT * 2.0 ** min(len(faults) - 1, 10), 30) * random.uniform(0.6, 1)
