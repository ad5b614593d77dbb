"""Ollama's own chat API. Its imitation of OpenAI's cannot set the context size, and cuts long prompts in silence."""

from collections.abc import Sequence

from .base import Call, Json, Reply, Request, counted, cut_stream, ending


class Ollama:
    path = "/api/chat"

    def body(self, request: Request) -> Json:
        options = request.options
        sampling = {} if options.temperature is None else {"temperature": options.temperature}
        return {
            "model": request.model,
            "messages": request.messages,
            "tools": [{"type": "function", "function": tool} for tool in request.tools] or None,
            "options": {"num_ctx": options.num_ctx, "num_predict": request.max_tokens, **sampling},
            "think": options.reasoning_effort,
            "truncate": False,
            "shift": False,
            "stream": options.stream,
        }

    def read(self, events: Sequence[Json], streamed: bool) -> Reply:
        last, parts = events[-1], [event.get("message") or {} for event in events]
        if not last.get("done"):
            raise cut_stream()
        text, thought = ("".join(part.get(name) or "" for part in parts) for name in ("content", "thinking"))
        pieces = [piece for part in parts for piece in part.get("tool_calls") or ()]
        calls = [Call.read(p.get("id"), p["function"].get("name"), p["function"].get("arguments")) for p in pieces]
        echoed = [{"function": {"name": call.name, "arguments": call.arguments}} for call in calls]
        message = {"role": "assistant", "content": text, "thinking": thought, "tool_calls": echoed}
        end, note = ending(last.get("done_reason"), {"stop": "done", "length": "cut-off"})
        usage = counted(last.get("prompt_eval_count"), last.get("eval_count"), None)
        return Reply(text, tuple(calls), usage, end, thought, (message,), note=note)

    def results(self, results: Sequence[tuple[Call, str]]) -> list[Json]:
        return [{"role": "tool", "tool_name": call.name, "content": text} for call, text in results]
