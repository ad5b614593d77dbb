"""One module for each wire format, and reading an HTTP answer in any of them."""

import json
import re
from contextlib import suppress
from typing import Any

from ...core.usage import NO_USAGE
from ..endpoint import Endpoint
from ..faults import Fault, classify
from .base import Reply, Wire, at, counted, cut_stream, is_preamble
from .chat import Chat
from .gemini import Gemini
from .mapped import Mapped
from .messages import Messages
from .ollama import Ollama
from .responses import Responses

WIRES: dict[str, Wire] = {
    "chat": Chat(),
    "responses": Responses(),
    "messages": Messages(),
    "gemini": Gemini(),
    "ollama": Ollama(),
}
_DONE = {"done": True}


def wire_of(endpoint: Endpoint) -> Wire:
    return Mapped(endpoint.options.http) if endpoint.options.http else WIRES[endpoint.wire]


def read_reply(wire: Wire, status: int, body: bytes) -> Reply:
    """Streamed or plain, whichever was asked for. Raises Fault for all but a whole reply."""
    if status >= 300:
        raise classify(status, _parsed(body))
    events: list[Any] = []
    try:
        events, streamed = _events(body)
        for event in events:
            first = event[0] if isinstance(event, list) else (event.get("choices") or [{}])[0]
            if isinstance(event, dict) and (event.get("error") or event.get("type") == "error"):
                raise classify(200, event)
            if first.get("error"):
                raise classify(200, first["error"])
        return wire.read(events, streamed)
    except Fault as fault:
        usage = at(events, "-1.response.usage") or {}
        if at(usage, "output_tokens") is not None:
            fault.usage = counted(usage.get("input_tokens"), usage["output_tokens"], usage.get("input_tokens_details"))
        elif fault.said and all(is_preamble(event) or event == _DONE for event in events):
            fault.usage = NO_USAGE
        raise
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise classify(200, {"message": f"not a model's reply: {classify(200, _parsed(body))}"[:400]}) from None


def _parsed(body: bytes) -> Any:
    text = body.decode("utf-8-sig", errors="replace")
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _events(body: bytes) -> tuple[list[Any], bool]:
    """Lines are split as bytes, since JSON may hold U+2028 and its like as they are."""
    if not isinstance(whole := _parsed(body), str):
        return [whole], False
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    lines = body.splitlines() if body.startswith(b"{") else re.findall(rb"(?m)^(?:data|error): ?(.*\S)", body)
    events: list[Any] = []
    pending: list[bytes] = []  # An event's data may take several lines.
    for line in lines:
        if line == b"[DONE]":
            events.append(_DONE)
        elif pending or line.startswith((b"{", b"[")):  # All else only keeps the connection alive.
            pending.append(line)
            if not isinstance(event := _parsed(b"".join(pending)), str):
                events.append(event)
                pending = []
            elif len(pending) > 200:
                break
    if pending:
        raise cut_stream()
    return events, True
