"""OpenAI's Responses API. Nothing is stored at the provider, so reasoning comes back encrypted and is replayed."""

from collections.abc import Sequence

from ..faults import classify
from .base import Call, End, Json, Reply, Request, counted, cut_stream, encode

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses:
    path = "/responses"

    def body(self, request: Request) -> Json:
        options = request.options
        return {
            "model": request.model,
            "instructions": request.system or None,
            "input": [{"type": "message", **item} for item in request.history],  # llama.cpp insists on a type.
            "tools": [{"type": "function", "strict": False, **tool} for tool in request.tools] or None,
            "max_output_tokens": request.max_tokens,
            "temperature": options.temperature,
            "reasoning": {"effort": options.reasoning_effort} if options.reasoning_effort else None,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "stream": options.stream,
        }

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        response = _whole(events) if streamed else events[0]
        if response.get("error") or response.get("status") == "failed":
            raise classify(200, response.get("error") or "the response failed")
        calls, echo = [], []
        for item in response["output"]:
            if item["type"] in ("function_call", "custom_tool_call"):
                arguments = {"input": item["input"]} if "input" in item else item.get("arguments")
                calls.append(call := Call.read(item.get("call_id"), item.get("name"), arguments))
                item = {**item, "call_id": call.id, "arguments": encode(call.arguments)}
            if item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content"):
                echo.append(item)
        said, thought = (_parts(response, kind) for kind in ("message", "reasoning"))
        text = "".join(part.get("text") or part.get("refusal") or "" for part in said)
        usage = response.get("usage") or {}
        counts = counted(usage.get("input_tokens"), usage.get("output_tokens"), usage.get("input_tokens_details"))
        reasoning = "\n".join(part.get("text", "") for part in thought)
        return Reply(text, tuple(calls), counts, _end(response, said), reasoning, tuple(echo))

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        return [{"type": "function_call_output", "call_id": call.id, "output": text} for call, text in results]


def _whole(events: Sequence[Json]) -> Json:
    last = next((event for event in reversed(events) if event.get("type") in _LAST_EVENTS), None)
    if last is None:
        raise cut_stream()
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    status = last["type"].removeprefix("response.")
    return {"status": status, **last["response"], "output": last["response"].get("output") or items}


def _parts(response: Json, kind: str) -> list[Json]:
    items = (item for item in response["output"] if item["type"] == kind)
    return [part for item in items for part in item.get("content") or item.get("summary") or ()]


def _end(response: Json, said: Sequence[Json]) -> End:
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason == "content_filter" or any(part.get("type") == "refusal" for part in said):
        return "refusal"
    return "cut-off" if response.get("status") == "incomplete" else "done"
