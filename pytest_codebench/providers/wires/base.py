"""What all wire formats have in common."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ...core.text import encodable
from ...core.usage import Usage
from ..endpoint import Options
from ..faults import Fault

Json = dict[str, Any]
End = Literal["done", "cut-off", "refusal", "overflow", "bad-call"]

_PREAMBLE = (
    "response.created",
    "response.queued",
    "response.in_progress",
    "message_start",
    "ping",
    "keepalive",
    "error",
)


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Mapping[str, Any]
    problem: str | None = None
    """Why the arguments could not be read. They are then empty, since echoing bad JSON breaks some servers."""

    @classmethod
    def read(cls, key: str | None, name: str | None, arguments: Any) -> "Call":
        key, name = key or f"call_{os.urandom(6).hex()}", name or "unnamed"
        try:
            if isinstance(arguments, str):
                arguments = json.loads(arguments.strip() or "{}", strict=False, parse_constant=str)
        except (ValueError, RecursionError) as error:
            return cls(key, name, {}, f"the arguments are not valid JSON: {error}")
        if isinstance(arguments, dict | None):
            return cls(key, name, arguments or {})
        return cls(key, name, {}, "the arguments must be a JSON object")


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    usage: Usage = field(default_factory=Usage)
    end: End = "done"
    reasoning: str = ""
    echo: tuple[Json, ...] = ()
    """The reply as later requests must repeat it."""
    seconds: float = 0.0
    note: str = ""
    """For the record: something about it that we did not understand."""
    hour_writes: int = 0
    """How many of the tokens written to the cache stay for an hour, which costs more."""


@dataclass(frozen=True)
class Request:
    model: str
    system: str
    history: Sequence[Json]
    tools: Sequence[Json]
    """Each has a name, a description and parameters."""
    max_tokens: int
    cap_field: str
    options: Options

    @property
    def messages(self) -> list[Json]:
        return [*([{"role": "system", "content": self.system}] if self.system else []), *self.history]


class Wire(Protocol):
    path: str
    """Below the base URL. It may have `{model}` and a query."""

    def body(self, request: Request) -> Json:
        """Keys whose value is None are not sent."""

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        """From the events of a stream, or the one object of a plain answer."""

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        """The history's entries for what the tools returned."""


def cut_stream() -> Fault:
    return Fault("temporary", "the reply broke off before its end", 200)


def ending(reason: str | None, known: Mapping[str, End]) -> tuple[End, str]:
    """What a finish reason means, and a note if that is a guess."""
    if not reason or reason in known:
        return known.get(reason or "", "done"), ""
    return "done", f"a reply ended for the unknown reason '{str(reason)[:80]}', and was taken as whole"


def is_preamble(event: Any) -> bool:
    """Whether a stream's event has nothing yet that the model wrote."""
    if not isinstance(event, dict):
        return False
    if isinstance(choices := event.get("choices"), list):
        deltas = [at(choice, "delta") for choice in choices if not at(choice, "error")]
        return all(
            isinstance(delta, dict) and not any(delta[key] for key in delta.keys() - {"role"}) for delta in deltas
        )
    if event.get("type") == "response.failed":
        return not at(event, "response.output")
    return bool(event.get("error")) or event.get("type") in _PREAMBLE


def counted(prompt: int | None, output: int | None, details: Json | None) -> Usage:
    """From a prompt count that includes the cached tokens."""
    if prompt is None or output is None:
        return Usage()
    read, written = ((details or {}).get(name) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    return Usage(input=max(0, prompt - read - written), cache_read=read, cache_write=written, output=output)


def encode(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def at(value: Any, path: str | None) -> Any:
    """What lies at a dotted path in JSON data, or None."""
    try:
        for key in (path or "").split("."):
            value = value[int(key) if isinstance(value, list) else key]
    except (LookupError, TypeError, ValueError):
        return None
    return value
