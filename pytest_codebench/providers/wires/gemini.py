"""Gemini's own API. Its calls may have no ids, and a result then answers the oldest open call of that name."""

from collections.abc import Sequence

from ...core.usage import Usage
from .base import Call, End, Json, Reply, Request, at, counted, cut_stream, ending

_REFUSALS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")
_ENDS: dict[str, End] = {
    "STOP": "done",
    "MAX_TOKENS": "cut-off",
    "MALFORMED_FUNCTION_CALL": "bad-call",
    "UNEXPECTED_TOOL_CALL": "bad-call",
    **dict.fromkeys(_REFUSALS, "refusal"),
}


class Gemini:
    path = "/models/{model}:streamGenerateContent?alt=sse"

    def body(self, request: Request) -> Json:
        options = request.options
        functions = [
            {"name": tool["name"], "description": tool["description"], "parametersJsonSchema": tool["parameters"]}
            for tool in request.tools
        ]
        config = {
            "maxOutputTokens": request.max_tokens,
            "temperature": options.temperature,
            "thinkingConfig": {"thinkingLevel": options.reasoning_effort} if options.reasoning_effort else None,
        }
        return {
            "systemInstruction": {"parts": [{"text": request.system}]} if request.system else None,
            "contents": [_content(entry) for entry in request.history],
            "tools": [{"functionDeclarations": functions}] if functions else None,
            "generationConfig": {name: value for name, value in config.items() if value is not None},
        }

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        usage = _usage(next((event["usageMetadata"] for event in reversed(events) if "usageMetadata" in event), {}))
        if any(at(event, "promptFeedback.blockReason") for event in events):
            return Reply(usage=usage, end="refusal")
        candidates = [event["candidates"][0] for event in events if event.get("candidates")]
        reason = next(filter(None, (candidate.get("finishReason") for candidate in reversed(candidates))), None)
        if not reason:
            raise cut_stream()
        parts = [part for candidate in candidates for part in at(candidate, "content.parts") or ()]
        called = [part["functionCall"] for part in parts if "functionCall" in part]
        calls = tuple(Call.read(call.get("id"), call.get("name"), call.get("args")) for call in called)
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        thought = "".join(part.get("text", "") for part in parts if part.get("thought"))
        end, note = ending(reason, _ENDS)
        return Reply(
            text, calls, usage, end, thought, ({"role": "model", "parts": parts or [{"text": ""}]},), note=note
        )

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        parts = [{"functionResponse": {"name": call.name, "response": {"output": text}}} for call, text in results]
        return [{"role": "user", "parts": parts}]


def _content(entry: Json) -> Json:
    if "parts" in entry:
        return entry
    return {"role": "model" if entry["role"] == "assistant" else "user", "parts": [{"text": entry["content"]}]}


def _usage(usage: Json) -> Usage:
    """Counts of zero are left out, and thinking is billed as output."""
    output = usage.get("candidatesTokenCount", 0) + usage.get("thoughtsTokenCount", 0)
    return counted(usage.get("promptTokenCount"), output, {"cached_tokens": usage.get("cachedContentTokenCount")})
