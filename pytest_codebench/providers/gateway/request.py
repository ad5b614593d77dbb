"""A program's request to a model: what the transcript takes from it, and what the provider is sent."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..wires.base import Json, encode
from .http import Headers, Refused

_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta")
_CAP_FIELDS = {"chat": "max_tokens", "messages": "max_tokens", "responses": "max_output_tokens"}
# These would reach the web through the provider, pick another model, or be billed at another price.
_DROPPED = {
    "models",
    "fallbacks",
    "background",
    "mcp_servers",
    "plugins",
    "web_search_options",
    "service_tier",
    "speed",
}
_HOSTED_TOOL = re.compile(r"(\w+:)?(web_|mcp|file_search|code_|image_generation|advisor)")
_SMALLEST_THINKING = 1024


class ProgramRequest:
    def __init__(self, wire: str, headers: Headers, data: bytes, chat_cap_field: str) -> None:
        self.wire, self._body = wire, (body := _parsed(data))
        self.headers = {name: headers[name] for name in _HEADERS if re.fullmatch("[!-~][ -~]*", headers.get(name, ""))}
        named = [name for name in ("max_completion_tokens", _CAP_FIELDS[wire]) if body.get(name) is not None]
        self._cap_fields = named or [chat_cap_field if wire == "chat" else _CAP_FIELDS[wire]]
        self.max_tokens: int | None = body[named[0]] if named else None
        if named and not (isinstance(self.max_tokens, int) and 0 < self.max_tokens < 1e9):
            raise Refused(400, f"{named[0]} must be a positive number of tokens")
        if body.get("n") not in (None, 1):
            raise Refused(400, "n must be 1")
        asked = any(options.get("include_usage") for options in _objects([body.get("stream_options")]))
        self.lacks_usage = wire == "chat" and bool(body.get("stream")) and not asked
        self._tools = [tool for tool in _objects(body.get("tools")) if not _HOSTED_TOOL.match(str(tool.get("type")))]
        parts = (part for tool in self._tools for part in _objects([tool.get("function"), tool]))
        self.tools = [str(part["name"]) for part in parts if "name" in part]
        self.results = dict(_results(body))

    def upstream(self, model: str, max_tokens: int | None, *, ask_usage: bool) -> bytes:
        """With `max_tokens` of None, the provider's own limit holds."""
        body = {key: value for key, value in self._body.items() if key not in _DROPPED} | {"model": model}
        if body.pop("tools", None) and self._tools:
            body["tools"] = self._tools
        if ask_usage:
            body["stream_options"] = {"include_usage": True}
        if max_tokens is not None:
            body |= dict.fromkeys(self._cap_fields, max_tokens)
            for thinking in _objects([body.get("thinking")]):  # Its budget must be less than the cap.
                if isinstance(budget := thinking.get("budget_tokens"), int) and budget >= max_tokens:
                    fitted = {**thinking, "budget_tokens": max_tokens // 2}
                    body["thinking"] = fitted if max_tokens // 2 >= _SMALLEST_THINKING else {"type": "disabled"}
        return encode(body).encode()


def _parsed(data: bytes) -> Json:
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "the body must be a JSON object")
    return body


def _results(body: Json) -> Iterator[tuple[str, str]]:
    """Each tool call's id, with what the tool returned."""
    for entry in _objects(body.get("messages") or body.get("input")):
        for part in (entry, *_objects(entry.get("content"))):
            if key := part.get("tool_call_id") or part.get("tool_use_id") or ("output" in part and part.get("call_id")):
                yield str(key), _text(part.get("output", part.get("content")))


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in _objects(content))
    return content if isinstance(content, str) else encode(content or "")
