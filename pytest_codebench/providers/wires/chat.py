"""Chat Completions, as OpenAI and the many servers that imitate it speak it."""

from collections.abc import Sequence
from typing import Any

from ...core.usage import Usage
from .base import Call, End, Json, Reply, Request, counted, cut_stream, encode, ending

_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_ENDS: dict[str, End] = {
    **dict.fromkeys(("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"), "done"),
    **dict.fromkeys(("length", "max_tokens", "model_length"), "cut-off"),
    **dict.fromkeys(("function_call_filter", "malformed_function_call"), "bad-call"),
    "content_filter": "refusal",
}


class Chat:
    path = "/chat/completions"

    def body(self, request: Request) -> Json:
        options = request.options
        return {
            "model": request.model,
            "messages": request.messages,
            "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
            request.cap_field: request.max_tokens,
            "temperature": options.temperature,
            "reasoning_effort": options.reasoning_effort,
            "stream": options.stream,
            "stream_options": {"include_usage": True} if options.stream else None,
        }

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        choices = [choice for event in events for choice in (event.get("choices") or ())[:1]]
        finish = next((choice["finish_reason"] for choice in reversed(choices) if choice.get("finish_reason")), None)
        if streamed and (finish in ("error", "insufficient_system_resource") or not (finish or events[-1].get("done"))):
            raise cut_stream()
        if streamed and not choices:
            raise cut_stream()
        parts = [c.get("delta") or c.get("message") or {} for c in choices] if streamed else [choices[0]["message"]]
        texts = {name: "".join(_text(part.get(name)) for part in parts) for name in _TEXTS}
        pieces = _joined_calls(parts) if streamed else parts[0].get("tool_calls") or []
        calls = [Call.read(p.get("id"), p["function"].get("name"), p["function"].get("arguments")) for p in pieces]
        message = {
            **{name: texts[name] for name in _TEXTS[2:] if any(part.get(name) is not None for part in parts)},
            **_kept(parts),
            "role": "assistant",
            "content": texts["content"],
            **({"tool_calls": list(map(_echo, calls, pieces))} if calls else {}),
        }
        end, note = ending(finish and finish.partition(":")[0].lower(), _ENDS)  # Gemini adds its own reason.
        end = "refusal" if texts["refusal"] else end
        text, reasoning = texts["content"] or texts["refusal"], texts["reasoning_content"] or texts["reasoning"]
        return Reply(text, tuple(calls), _usage(events), end, reasoning, (message,), note=note)

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": text} for call, text in results]


def _text(content: Any) -> str:
    return "".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _joined_calls(parts: Sequence[Json]) -> list[Json]:
    """Some servers give no index, or the same one to every call. There a new id, or a second name, starts a call."""
    calls: list[Json] = []
    latest: dict[int | None, Json] = {}
    for piece in (piece for part in parts for piece in part.get("tool_calls") or ()):
        function, index = piece.get("function") or {}, piece.get("index")
        call = latest.get(index)
        other = call and (piece["id"] != call.get("id") if piece.get("id") else index is None)
        if call is None or (other and function.get("name")):
            calls.append(call := {"function": {"arguments": ""}})
        latest[index] = latest[None] = call
        call.update({name: piece[name] for name in ("id", "extra_content") if piece.get(name) and name not in call})
        call["function"]["name"] = call["function"].get("name") or function.get("name")
        arguments = function.get("arguments") or ""
        call["function"]["arguments"] += arguments if isinstance(arguments, str) else encode(arguments)
    return calls


def _kept(parts: Sequence[Json]) -> Json:
    """The signatures of Gemini and OpenRouter. A stream splits each of the latter's blocks into many."""
    kept = {name: value for part in parts for name, value in part.items() if name == "extra_content" and value}
    blocks: list[Json] = []
    for block in (block for part in parts for block in part.get("reasoning_details") or ()):
        last, name = blocks[-1] if blocks else {}, block.get("type", "").removeprefix("reasoning.")
        if name in ("text", "summary") and all(block.get(key) == last.get(key) for key in ("type", "index")):
            text = (last.get(name) or "") + (block.get(name) or "")
            last.update({key: value for key, value in block.items() if value} | {name: text})
        else:
            blocks.append(dict(block))
    return kept | ({"reasoning_details": blocks} if blocks else {})


def _echo(call: Call, piece: Json) -> Json:
    function = {"name": call.name, "arguments": encode(call.arguments)}
    return {"id": call.id, "type": "function", "function": function, **_kept([piece])}


def _usage(events: Sequence[Json]) -> Usage:
    found = (event.get("usage") or (event.get("x_groq") or {}).get("usage") for event in reversed(events))
    usage: Json = next(filter(None, found), {})
    prompt, output = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if prompt is not None and output is not None:  # Gemini bills thinking, and counts it in the total alone.
        output = max(output, (usage.get("total_tokens") or 0) - prompt)
    details = usage.get("prompt_tokens_details") or {"cached_tokens": usage.get("prompt_cache_hit_tokens")}
    return counted(prompt, output, details)
