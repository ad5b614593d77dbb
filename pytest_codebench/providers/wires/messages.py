"""Anthropic's Messages API."""

from collections.abc import Sequence

from ...core.usage import Usage
from .base import Call, End, Json, Reply, Request, at, cut_stream, ending

_ENDS: dict[str, End] = {
    **dict.fromkeys(("end_turn", "tool_use", "stop_sequence"), "done"),
    "max_tokens": "cut-off",
    "refusal": "refusal",
    "model_context_window_exceeded": "overflow",
}


class Messages:
    path = "/messages"

    def body(self, request: Request) -> Json:
        options = request.options
        tools = [
            {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
            for tool in request.tools
        ]
        return {
            "model": request.model,
            "system": request.system or None,
            "messages": request.history,
            "tools": tools or None,
            "max_tokens": request.max_tokens,
            "temperature": options.temperature,
            "output_config": {"effort": options.reasoning_effort} if options.reasoning_effort else None,
            # Writing to the cache costs extra, and only a tool loop reads it again.
            "cache_control": {"type": "ephemeral"} if tools else None,
            "stream": options.stream,
        }

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        message = _whole(events) if streamed else events[0]
        calls, blocks = [], []
        for block in message["content"]:
            if block["type"] == "tool_use":
                arguments = block.pop("partial_json", None) or block.get("input")
                calls.append(call := Call.read(block.get("id"), block.get("name"), arguments))
                block = {**block, "id": call.id, "name": call.name, "input": call.arguments}
            if block["type"] != "text" or block["text"].strip():  # The API refuses a blank block of its own making.
                blocks.append(block)
        text, thought = ("".join(block.get(kind, "") for block in blocks) for kind in ("text", "thinking"))
        end, note = ending(message.get("stop_reason"), _ENDS)
        echo, usage = {"role": "assistant", "content": blocks}, message.get("usage") or {}
        hour_writes = at(usage, "cache_creation.ephemeral_1h_input_tokens") or 0
        return Reply(text, tuple(calls), _usage(usage), end, thought, (echo,), note=note, hour_writes=hour_writes)

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call, text in results]
        return [{"role": "user", "content": blocks}]


def _whole(events: Sequence[Json]) -> Json:
    blocks: dict[int, Json] = {}
    usage: Json = {}
    stop = None
    for event in events:
        kind, delta = event.get("type"), event.get("delta") or {}
        if kind == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif kind == "content_block_delta":
            block = blocks[event["index"]]
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = (block.get(name) or "") + delta[name]
        elif kind in ("message_start", "message_delta"):  # Their counts are running totals.
            counts = event.get("message", event).get("usage") or {}
            usage |= {name: count for name, count in counts.items() if count or usage.get(name) is None}
            stop = delta.get("stop_reason") or stop
    if not (stop or events[-1].get("type") == "message_stop"):
        raise cut_stream()
    return {"content": list(blocks.values()), "usage": usage, "stop_reason": stop}


def _usage(usage: Json) -> Usage:
    if usage.get("input_tokens") is None or usage.get("output_tokens") is None:
        return Usage()
    return Usage(
        input=usage["input_tokens"],
        cache_read=usage.get("cache_read_input_tokens") or 0,
        cache_write=usage.get("cache_creation_input_tokens") or 0,
        output=usage["output_tokens"],
    )
