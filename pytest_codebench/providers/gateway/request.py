"""A program's request to a model: what the transcript takes from it, and what the provider is sent."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..wires.base import Json, at, encode
from .http import Headers, Refused

_HEADERS = re.compile(r"anthropic-beta|anthropic-version|openai-beta|x-openai-internal-[\w-]+")
_CAP_FIELDS = {
    "chat": "max_tokens",
    "messages": "max_tokens",
    "responses": "max_output_tokens",
    "gemini": "maxOutputTokens",
}
# These would reach the web through the provider, pick another model, or be billed at another price.
_DROPPED = {
    "models",
    "fallbacks",
    "background",
    "mcp_servers",
    "plugins",
    "web_search_options",
    "service_tier",
    "serviceTier",
    "speed",
}
_ESSENTIAL = {
    *("model", "messages", "input", "contents", "system", "instructions", "systemInstruction", "tools", "stream"),
    *("generationConfig", "max_completion_tokens", "previous_response_id", *_CAP_FIELDS.values()),
}
_HOSTED_TOOL = re.compile(r"(\w+:)?(web_|mcp|file_search|code_|image_generation|advisor)")
_SMALLEST_THINKING = 1024


class Route(NamedTuple):
    wire: str
    path: str
    """At the provider, below its base URL."""
    model: str | None = None
    """Gemini's is in the path."""


class ToolResult(NamedTuple):
    call_id: str | None
    tool: str | None
    text: str


class ProgramRequest:
    def __init__(self, route: Route, headers: Headers, data: bytes, chat_cap_field: str) -> None:
        self.route, self.wire, self._body = route, route.wire, (body := _parsed(data))
        self.model = route.model or str(body.get("model") or "")
        self.headers = {
            name: value for name, value in headers.items() if _HEADERS.fullmatch(name) and re.fullmatch("[ -~]+", value)
        }
        self.changes: list[str] = []
        """How the last `upstream` differs from what the program sent, in words."""
        self._hosted: list[str] = []
        settings = self._settings(body)
        named = [name for name in ("max_completion_tokens", _CAP_FIELDS[self.wire]) if settings.get(name) is not None]
        self._cap_fields = named or [chat_cap_field if self.wire == "chat" else _CAP_FIELDS[self.wire]]
        self.max_tokens: int | None = settings[named[0]] if named else None
        if named and not (isinstance(self.max_tokens, int) and 0 < self.max_tokens < 1e9):
            raise Refused(400, f"{named[0]} must be a positive number of tokens")
        if settings.get("n", settings.get("candidateCount")) not in (None, 1):
            raise Refused(400, "n must be 1")
        self.lacks_usage = self.wire == "chat" and bool(body.get("stream"))
        self.lacks_usage &= not at(body, "stream_options.include_usage")
        # Codex declares tools in an item of its input.
        items = [item for item in _objects(body.get("input")) if item.get("type") == "additional_tools"]
        self.tools = [name for holder in (body, *items) for name in _names(self._remove_hosted_tools(holder))]
        self.results = list(_results(body))

    def refused_in(self, complaint: str) -> set[str]:
        """The optional fields of ours that a provider's complaint names. In chat, `max_tokens` has a second name."""
        if self.wire == "chat" and re.search(r"max_tokens.*not supported.*max_completion_tokens", complaint):
            return {"max_tokens"}
        if re.search(r"must be passed|[Mm]issing|[Ff]ield required", complaint):
            return set()
        sent = {*self._body, *self._settings(self._body), *(["stream_options"] if self.lacks_usage else [])}
        return {name for name in sent - _ESSENTIAL if _is_named(name, complaint)}

    def upstream(self, model: str, max_tokens: int | None, refused: Collection[str]) -> bytes:
        """With `max_tokens` of None, the provider's own limit holds."""
        body, self.changes = dict(self._body), [f"dropped the hosted tool {name[:80]}" for name in self._hosted]
        if isinstance(body.get("generationConfig"), dict):
            body["generationConfig"] = dict(body["generationConfig"])
        if self.model != model:
            self.changes.append(f"asked {model} in place of {self.model[:80] or 'no model'}")
        if not self.route.model:
            body["model"] = model
        if self.lacks_usage and "stream_options" not in refused:
            body["stream_options"] = {"include_usage": True}
            self.changes.append("asked for token counts")
        if max_tokens is not None:
            self._cap(body, max_tokens)
        if "max_tokens" in refused and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
            self.changes.append("sent max_tokens as max_completion_tokens")
        for fields in (body, self._settings(body)):
            for name in sorted(fields.keys() & {*_DROPPED, *refused}):
                del fields[name]
                self.changes.append(f"dropped {name}" + (", which the provider refuses" if name in refused else ""))
        return encode(body).encode()

    def _settings(self, body: Json) -> Json:
        """The object that has the reply's length and the sampling."""
        if self.wire != "gemini":
            return body
        if not isinstance(settings := body.setdefault("generationConfig", {}), dict):
            raise Refused(400, "generationConfig must be an object")
        return settings

    def _cap(self, body: Json, max_tokens: int) -> None:
        self._settings(body).update(dict.fromkeys(self._cap_fields, max_tokens))
        if max_tokens != self.max_tokens:
            self.changes.append("capped the reply's length")
        budget = at(body, "thinking.budget_tokens")
        if isinstance(budget, int) and budget >= max_tokens:  # It must be less than the cap.
            fitted = {**body["thinking"], "budget_tokens": max_tokens // 2}
            body["thinking"] = fitted if max_tokens // 2 >= _SMALLEST_THINKING else {"type": "disabled"}
            self.changes.append("lowered the budget for thinking")

    def _remove_hosted_tools(self, holder: Json) -> list[Json]:
        """Take out those that the provider would run. Returns the rest."""
        kept = []
        for tool in _objects(holder.get("tools")):
            if self.wire == "gemini":
                hosted = sorted(tool.keys() - {"functionDeclarations"})
                tool = {name: value for name, value in tool.items() if name not in hosted}
            else:
                hosted = [tool["type"]] if _HOSTED_TOOL.match(str(tool.get("type"))) else []
                tool = {} if hosted else tool
            self._hosted += hosted
            if tool.get("type") == "namespace":
                self._remove_hosted_tools(tool)
            if tool:
                kept.append(tool)
        if kept or "type" in holder:
            holder["tools"] = kept
        else:
            holder.pop("tools", None)
        return kept


def _is_named(field: str, complaint: str) -> bool:
    """A plain word, such as `user` or `stop`, counts only where it is set off as a name."""
    name = re.escape(field)
    if re.search(r"_|[A-Z]|^temperature$", field):
        return bool(re.search(rf"(?<![\w.]){name}\b", complaint))
    return bool(
        re.search(rf"""(?<![\w.])(['"`]{name}['"`.]|{name}(\.\w+)*:)|(argument supplied|field):? {name}\b""", complaint)
    )


def _parsed(data: bytes) -> Json:
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise Refused(400, "the body must be a JSON object")
    return body


def _names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        inner = _objects(tool.get("tools") or tool.get("functionDeclarations") or [tool.get("function")])
        yield from (str(each["name"]) for each in inner or [tool] if "name" in each)


def _results(body: Json) -> Iterator[ToolResult]:
    for entry in _objects(body.get("messages") or body.get("input")):
        for part in (entry, *_objects(entry.get("content"))):
            if key := part.get("tool_call_id") or part.get("tool_use_id") or ("output" in part and part.get("call_id")):
                yield ToolResult(str(key), None, _text(part.get("output", part.get("content"))))
    for part in _objects(at(body, "contents.-1.parts")):
        if isinstance(name := at(part, "functionResponse.name"), str):
            response = at(part, "functionResponse.response")
            yield ToolResult(None, name, _text(at(response, "output") or response))


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in _objects(content))
    return content if isinstance(content, str) else encode(content or "")
