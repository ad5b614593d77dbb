"""One trial's door to its model. The program holds a throw-away token; the key, the meter and the limits stay here."""

import hmac
import re
import secrets
import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Protocol

from ...core.clock import Clock
from ...core.errors import Cancelled, TrialError
from ...core.record import Stop
from ...core.text import Redactor
from ...core.usage import Usage
from ..budget import Budget, UsedUp
from ..client import FINAL, Client, Order
from ..conversation import harmless
from ..faults import PROVOKED, STOPS, Answer, Fault
from ..pricing import priced
from ..transport import OutOfTime
from ..wires import WIRES
from ..wires.base import Reply
from .http import Connection, Headers, Refused, Server
from .request import ProgramRequest, Route

LAST_REPLY_SECONDS = 2

_GEMINI_ROUTE = re.compile(r"POST /v1(?:beta)?/models/([\w.-]+):(streamG|g)enerateContent")
_TOKEN_HEADERS = ("authorization", "x-api-key", "api-key", "x-goog-api-key")


class Recorder(Protocol):
    """What the gateway needs of a transcript."""

    tools: list[str]

    def system(self, text: str) -> None: ...

    def note(self, text: str) -> None: ...

    def tool_result(self, call_id: str, text: str) -> None: ...

    def reply(
        self,
        text: str,
        calls: Sequence[tuple[str, str, Mapping[str, Any]]],
        usage: Usage,
        *,
        reasoning: str,
        truncated: bool,
        seconds: float,
    ) -> None: ...


@dataclass(frozen=True)
class Allowance:
    model: str
    budget: Budget
    clock: Clock
    turns: int
    seconds: float
    max_tokens: int | None = None
    side_models: Sequence[str] = ()
    """Globs of other models that the program may ask."""


class Gateway:
    def __init__(
        self, listener: socket.socket, client: Client, allowance: Allowance, recorder: Recorder, port: int = 0
    ) -> None:
        """`port` is where the program finds the listener, if that is forwarded."""
        self.client, self.allowance, self.recorder = client, allowance, recorder
        self.url = f"http://127.0.0.1:{port or listener.getsockname()[1]}"
        self.base_url = f"{self.url}/v1beta" if client.endpoint.wire == "gemini" else f"{self.url}/v1"
        self.token = f"codebench-{secrets.token_hex(16)}"
        self.requests = 0
        self.abandoned = 0
        """Replies that we hung up on, whose tokens nobody told us."""
        self.text = ""
        """The last thing that the model said."""
        wires = {"messages": ["messages"], "gemini": []}.get(client.endpoint.wire, ["chat", "responses"])
        self._routes = {f"POST /v1{WIRES[wire].path}": Route(wire, WIRES[wire].path) for wire in wires}
        self._side_client = Client(replace(client.endpoint, prices=None))  # The profile's prices are its model's.
        self._refused: set[str] = set()
        """Fields that were refused once the model had a say, which prove nothing about other trials."""
        self._redact = Redactor([client.endpoint.key_env])
        self._turns = self._waiting = self._breaks = 0
        self._answered = False
        self._broke_at: float | None = None
        self._halt: Stop | Exception | None = None
        self._last: Reply | Exception | None = None
        self._open_calls: dict[str, str] = {}
        """The tool of each call whose result we have not seen."""
        self._lock = threading.RLock()
        self._server = Server(listener, self._serve)

    def over(self) -> bool:
        """Whether to end the program. At the deadline, a request in flight first shows whose delay that was."""
        return bool(self._halt) or (not self._waiting and self.allowance.clock.remaining <= 0)

    def close(self) -> None:
        with self.allowance.clock.paused():
            self._server.close(LAST_REPLY_SECONDS, self.allowance.clock.cancel)

    def outcome(self) -> Stop | None:
        """Why the program ended, if the model or a limit was the cause. Raises TrialError if the provider was."""
        last = self._halt or self._last
        if isinstance(last, Fault) and last.kind in ("rejected", "wire") and not self._turns:
            raise self.client.give_up(last, self.allowance.model, self.allowance.budget)
        if isinstance(last, Fault):
            if last.kind not in STOPS:
                self.recorder.note(f"the provider refused the program's last request: {last}")
            return STOPS.get(last.kind, "error")
        if isinstance(last, Exception):
            raise last
        return STOPS.get(last.end) if isinstance(last, Reply) else last

    def _serve(self, peer: socket.socket) -> None:
        connection = Connection(peer, self._redact)
        try:
            line, headers = connection.head()
            route = self._route(line, headers)
            request = ProgramRequest(route, headers, connection.body(headers), self.client.endpoint.preset.cap_field)
            answer = self._answer(request, connection) if self._admit(request) else None
        except Refused as refusal:
            answer = refusal.answer
        connection.finish(answer)

    def _route(self, line: str, headers: Headers) -> Route:
        tokens = (headers.get(name, "").removeprefix("Bearer ") for name in _TOKEN_HEADERS)
        if not any(hmac.compare_digest(token.encode(errors="replace"), self.token.encode()) for token in tokens):
            raise Refused(401, "that is not this trial's token")
        if self.client.endpoint.wire == "gemini" and (found := _GEMINI_ROUTE.fullmatch(line)):
            path = WIRES["gemini"].path if found[2] == "streamG" else "/models/{model}:generateContent"
            return Route("gemini", path, found[1])
        if line not in self._routes:
            served = ", ".join(self._routes) or "POST /v1beta/models/MODEL:generateContent and :streamGenerateContent"
            raise Refused(404, f"only these are served: {served}")
        return self._routes[line]

    def _admit(self, request: ProgramRequest) -> bool:
        """Take the tools' results from a request, and see whether the agent has a turn left."""
        allowance = self.allowance
        with self._lock:
            self.requests += 1
            self.recorder.tools = list(dict.fromkeys([*self.recorder.tools, *request.tools]))
            for result in request.results:
                by_name = (key for key, tool in self._open_calls.items() if tool == result.tool)
                if (key := result.call_id or next(by_name, "")) in self._open_calls:
                    del self._open_calls[key]
                    self.recorder.tool_result(key, result.text)
            if self._broke_at is not None:  # The program's wait before its own retry.
                allowance.clock.refund(max(0, self._broke_at - allowance.clock.remaining))
                self._broke_at = None
            if allowance.clock.remaining <= 0 or self._turns >= allowance.turns:
                self._halt = self._halt or ("timeout" if self._turns < allowance.turns else "max-turns")
            if not self._halt:
                self._turns += 1
                self._waiting += 1
            return not self._halt

    def _answer(self, request: ProgramRequest, connection: Connection) -> Answer | None:
        try:
            reply, answer = self._send(request, connection)
            self._record(reply)
            return answer
        except RecursionError:
            raise Refused(400, "the body is nested too deeply") from None
        except Exception as error:
            self._failed(error, connection)
            return error.answer if isinstance(error, Fault) else None
        finally:
            with self._lock:
                self._waiting -= 1

    def _send(self, request: ProgramRequest, connection: Connection) -> tuple[Reply, Answer]:
        allowance, caps = self.allowance, self.allowance.budget.caps
        client, model = self._asked(request.model)
        lengths = [length for length in (request.max_tokens, allowance.max_tokens) if length]
        capped = bool(lengths) or caps.cost is not None or caps.tokens is not None
        refused = client.refused | self._refused
        connection.hide_usage = request.lacks_usage
        connection.end_broken_stream = request.wire == "gemini"
        order = Order(
            WIRES[request.wire],
            model,
            lambda length: request.upstream(model, length if capped else None, refused),
            min(lengths, default=client.endpoint.preset.max_tokens),
            patience=allowance.seconds,
            headers=request.headers,
            on_chunk=connection.pass_on,
            repeatable=connection.restart,
            doubted=self._answered,
            path=request.route.path,
            control=harmless(client, model).order() if self._answered else None,
        )
        try:
            return client.send(order, allowance.budget, allowance.clock)
        except Fault as fault:
            named = request.refused_in(fault.said) - refused if fault.kind == "rejected" else set()
            if fault.kind in FINAL:
                self._try_provider()
                fault.kind = "rejected"
            if fault.kind == "wire" and not self._answered:
                client.needs_responses = True
            if not (named and connection.restart()):
                raise
        finally:
            for change in request.changes:
                self.recorder.note(f"gateway: {change}")
        (self._refused if self._answered else client.refused).update(named)
        return self._send(request, connection)

    def _asked(self, model: str) -> tuple[Client, str]:
        """The run's model stands in for one that is not allowed, or whose price a cap on cost would need."""
        allowance = self.allowance
        is_side = model != allowance.model and any(fnmatchcase(model, glob) for glob in allowance.side_models)
        if is_side and (allowance.budget.caps.cost is None or priced(self._side_client.endpoint, model)):
            self.recorder.note(f"the program also asked {model[:80]}")
            return self._side_client, model
        return self.client, allowance.model

    def _try_provider(self) -> None:
        """Raises TrialError if a request of our own is refused too.

        Once the model acts it can send what it likes, and providers quote a request's words in their complaints.
        """
        with suppress(Fault):
            harmless(self.client, self.allowance.model).reply(self.allowance.budget, self.allowance.clock)

    def _record(self, reply: Reply) -> None:
        calls, cut = [(call.id, call.name, call.arguments) for call in reply.calls], reply.end == "cut-off"
        with self._lock:
            self._last, self._breaks, self.text = reply, 0, self._redact(reply.text) or self.text
            self._answered = True
            self._open_calls |= {call.id: call.name for call in reply.calls}
            if reply.note:
                self.recorder.note(reply.note)
            self.recorder.reply(
                reply.text, calls, reply.usage, reasoning=reply.reasoning, truncated=cut, seconds=reply.seconds
            )

    def _failed(self, error: Exception, connection: Connection) -> None:
        """The program hears of a fault that it may overcome, and of a stream that broke. Anything else ends it."""
        if isinstance(error, UsedUp) and error.usage:
            self._record(Reply(usage=error.usage))
        with self._lock:
            self._turns -= not (isinstance(error, Fault) and error.kind == "bad-call")
            if broke := isinstance(error, TrialError) and error.temporary and connection.begun:
                self._breaks, self._broke_at = self._breaks + 1, self.allowance.clock.remaining
            if isinstance(error, Fault) and error.kind == "provoked":
                self._halt = self._halt or STOPS[error.kind]
                self.recorder.note(f"{PROVOKED}: {error}")
            elif isinstance(error, OutOfTime | Cancelled):
                self.abandoned += 1
            elif isinstance(error, Fault) or (broke and self._breaks <= self.client.endpoint.options.retries):
                self._last = error
                self.recorder.system(str(error))
            else:
                self._halt = self._halt or error
