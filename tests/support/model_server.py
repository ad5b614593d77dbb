"""A scripted model on loopback that speaks Chat Completions, Responses, Messages, and Gemini's and Ollama's APIs.

    with ModelServer([call("write_file", path="a.py", content="x = 1"), "Done."]) as server:
        project.pytest("--agent=openai", f"--base-url={server.url}", ...)

A script is a list of steps, given out in order with the last one repeated, or a function from a Request to a step.
A step is text, a Say, a Raw or a Stall. For many trials at once, `by_turn` gives each conversation the same steps.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WIRES = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages", "/api/chat": "ollama"}
WIRES |= {":generateContent": "gemini", ":streamGenerateContent": "gemini"}


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a name and arguments. Arguments given as a string are sent as they are."""
    usage: tuple | None = (100, 0, 0, 20)
    """Input, cache read, cache write and output tokens, not overlapping."""
    end: str = "done"
    """done, length or refusal"""
    thinking: str = ""
    delay: float = 0
    cut: bool = False
    """Hang up before the stream's closing events."""
    plain: bool = False
    """Answer in one JSON object even if a stream was asked for."""


class Freeform(str):
    """The input of a Responses tool that takes text in place of JSON."""


@dataclass
class Raw:
    """Any answer. A body that is neither text nor bytes is sent as JSON."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Stall:
    """Send nothing, or with `drip` a comment every so many seconds, until the client hangs up."""

    drip: float | None = None


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def wire(self):
        return next((wire for end, wire in WIRES.items() if self.path.partition("?")[0].endswith(end)), None)

    @property
    def model(self):
        return self.path.partition("/models/")[2].partition(":")[0] or self.body.get("model")

    @property
    def streamed(self):
        return self.body.get("stream", self.wire == "ollama" or ":stream" in self.path)

    @property
    def history(self):
        history = self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []
        return [{"role": "user", "content": history}] if isinstance(history, str) else history

    @property
    def turn(self):
        """How many replies this conversation has had."""
        own = [
            entry.get("role") in ("assistant", "model") or entry.get("type", "").endswith("_call")
            for entry in self.history
        ]
        return sum(now and not before for before, now in zip([False, *own], own, strict=False))

    @property
    def results(self):
        """What the tools returned so far."""
        found = []
        for entry in self.history:
            if entry.get("role") == "tool" or entry.get("type", "").endswith("_call_output"):
                found.append(entry.get("content", entry.get("output")))
            elif isinstance(entry.get("content"), list):
                found += [block.get("content") for block in entry["content"] if block.get("type") == "tool_result"]
            found += [
                part["functionResponse"]["response"] for part in entry.get("parts", ()) if "functionResponse" in part
            ]
        return found

    @property
    def tools(self):
        holders = [self.body, *(item for item in self.history if item.get("type") == "additional_tools")]
        tools = [tool for holder in holders for tool in holder.get("tools", ())]
        tools = [each for tool in tools for each in tool.get("functionDeclarations") or tool.get("tools") or [tool]]
        return [tool.get("function", tool).get("name") for tool in tools]


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def error(status, message="It went wrong.", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def stream(*events):
    """A Raw of server-sent events. Strings, such as [DONE], are sent as they are."""
    return Raw(200, "".join(map(_event, events)), {"content-type": "text/event-stream"})


def by_turn(*steps):
    return lambda request: steps[min(request.turn, len(steps) - 1)]


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script=("Done.",), models=("scripted",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.models = script, models
        self.requests = []
        """Every POST, in order."""
        self.gets = []
        self.hung_up = threading.Event()
        """Set when a client leaves a Stall."""
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def step_for(self, request):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        step = self.script(request) if callable(self.script) else self.script[min(number, len(self.script)) - 1]
        return Say(step) if isinstance(step, str) else step, number


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        self.server.gets.append(self.path)
        models = [{"id": name, "name": name, "object": "model"} for name in self.server.models]
        self.answer(Raw(200, {"object": "list", "data": models, "models": models}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        step, number = self.server.step_for(request)
        if isinstance(step, Stall):
            self.stall(step)
        elif isinstance(step, Raw):
            self.answer(step)
        elif request.wire is None:
            self.answer(error(404, f"no route {self.path}"))
        else:
            time.sleep(step.delay)
            self.say(step, request, number)

    def say(self, say, request, number):
        calls = [(f"call_{number}_{at}", name, given) for at, (name, given) in enumerate(say.calls)]
        whole, events, closing = _FORMATS[request.wire](say, calls, request.model, number)
        if (say.plain or not request.streamed) and not say.cut:
            return self.answer(Raw(200, whole))
        write = (lambda event: json.dumps(event) + "\n") if request.wire == "ollama" else _event
        text = "".join(map(write, events if say.cut else events + closing))
        return self.answer(Raw(200, text, {"content-type": "text/event-stream"}), sized=not say.cut)

    def answer(self, raw, sized=True):
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        length = {"content-length": len(body)} if sized else {"connection": "close"}
        for name, value in {"content-type": "application/json", **length, **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def stall(self, step):
        self.close_connection = True
        with suppress(OSError):
            if step.drip:
                self.answer(Raw(200, "", {"content-type": "text/event-stream"}), sized=False)
                while True:
                    self.wfile.write(b": thinking\n\n")
                    time.sleep(step.drip)
            self.rfile.read(1)
        self.server.hung_up.set()


def _event(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)}\n\n"


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _chat(say, calls, model, number):
    finish = {"done": "tool_calls" if calls else "stop", "length": "length", "refusal": "content_filter"}[say.end]
    message = {"role": "assistant", "content": say.text or None}
    deltas = [{"role": "assistant"}, *({"content": half} for half in _halves(say.text))]
    if say.thinking:
        message["reasoning_content"] = say.thinking
        deltas[1:1] = [{"reasoning_content": half} for half in _halves(say.thinking)]
    for at, (key, name, given) in enumerate(calls):
        start = {"id": key, "type": "function", "function": {"name": name, "arguments": ""}}
        message.setdefault("tool_calls", []).append({**start, "function": {"name": name, "arguments": _text(given)}})
        pieces = [start, *({"function": {"arguments": half}} for half in _halves(_text(given)))]
        deltas += [{"tool_calls": [{"index": at, **piece}]} for piece in pieces]
    usage = None
    if say.usage:
        usage = {"prompt_tokens": sum(say.usage[:3]), "completion_tokens": say.usage[3], "total_tokens": sum(say.usage)}
        usage["prompt_tokens_details"] = {"cached_tokens": say.usage[1], "cache_write_tokens": say.usage[2]}
    head = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "created": 0, "model": model}
    events = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    last = {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    whole = {**head, "object": "chat.completion", "choices": choices, "usage": usage}
    return whole, events, [last, {**head, "choices": [], "usage": usage}, "[DONE]"]


def _responses(say, calls, model, number):
    items = []
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        items.append({"type": "reasoning", "id": f"rs_{number}", "summary": summary, "encrypted_content": "sealed"})
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    for key, name, given in calls:
        items.append({"type": "function_call", "id": f"fc_{key}", "call_id": key, "name": name})
        items[-1] |= {"arguments": _text(given), "status": "completed"}
        if isinstance(given, Freeform):
            items[-1] |= {"type": "custom_tool_call", "input": items[-1].pop("arguments")}
        if "." in name:
            items[-1]["namespace"], items[-1]["name"] = name.split(".")
    status = "completed" if say.end == "done" else "incomplete"
    whole = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": model, "error": None}
    events = [{"type": "response.created", "response": {**whole, "status": "in_progress", "output": []}}]
    for at, item in enumerate(items):
        events.append({"type": "response.output_item.added", "output_index": at, "item": item})
        if item["type"] == "message":
            events[-1]["item"] = {**item, "content": []}
            where = {"item_id": item["id"], "output_index": at, "content_index": 0}
            events += [{"type": "response.output_text.delta", **where, "delta": half} for half in _halves(say.text)]
        events.append({"type": "response.output_item.done", "output_index": at, "item": item})
    whole |= {"status": status, "output": items}
    if say.end != "done":
        whole["incomplete_details"] = {"reason": "max_output_tokens" if say.end == "length" else "content_filter"}
    if say.usage:
        whole["usage"] = {
            "input_tokens": sum(say.usage[:3]),
            "input_tokens_details": {"cached_tokens": say.usage[1], "cache_write_tokens": say.usage[2]},
            "output_tokens": say.usage[3],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(say.usage),
        }
    return whole, events, [{"type": f"response.{status}", "response": whole}]


def _messages(say, calls, model, number):
    blocks = []  # Each is whole, then as it starts, then its deltas.
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(say.thinking)]
        deltas.append({"type": "signature_delta", "signature": "signed"})
        blocks.append(({"type": "thinking", "thinking": say.thinking, "signature": "signed"}, {"thinking": ""}, deltas))
        blocks[-1][1]["signature"] = ""
    if say.text:
        deltas = [{"type": "text_delta", "text": half} for half in _halves(say.text)]
        blocks.append(({"type": "text", "text": say.text}, {"text": ""}, deltas))
    for key, name, given in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(_text(given))]
        blocks.append(({"type": "tool_use", "id": key, "name": name, "input": given}, {"input": {}}, deltas))
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    usage = dict(zip(names, say.usage or (), strict=False))
    stop = {"done": "tool_use" if calls else "end_turn", "length": "max_tokens", "refusal": "refusal"}[say.end]
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "stop_sequence": None}
    start = {**head, "content": [], "stop_reason": None, "usage": usage and {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}]
    for at, (block, empty, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": at, "content_block": {**block, **empty}})
        events += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": at})
    last = {"delta": {"stop_reason": stop, "stop_sequence": None}, "usage": usage and {names[3]: usage[names[3]]}}
    whole = {**head, "content": [block for block, _, _ in blocks], "stop_reason": stop, "usage": usage}
    return whole, events, [{"type": "message_delta", **last}, {"type": "message_stop"}]


def _ollama(say, calls, model, number):
    pieces = [{"function": {"name": name, "arguments": given}} for _, name, given in calls]
    parts = [{"thinking": say.thinking}, *({"content": half} for half in _halves(say.text)), {"tool_calls": pieces}]
    events = [{"model": model, "message": {"role": "assistant", **part}, "done": False} for part in parts]
    last = {"model": model, "done": True, "done_reason": "length" if say.end == "length" else "stop"}
    if say.usage:
        last |= {"prompt_eval_count": sum(say.usage[:3]), "eval_count": say.usage[3]}
    message = {"role": "assistant", "content": say.text, "thinking": say.thinking, "tool_calls": pieces}
    return {**last, "message": message}, events, [{**last, "message": {"role": "assistant", "content": ""}}]


def _gemini(say, calls, model, number):
    parts = [{"text": say.thinking, "thought": True}] if say.thinking else []
    parts += [{"text": half} for half in _halves(say.text)]
    parts += [
        {"functionCall": {"name": name, "args": given}, "thoughtSignature": "c2lnbmVk"} for _, name, given in calls
    ]
    ending = {"finishReason": {"done": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[say.end]}
    usage = {}
    if say.usage:
        usage = {"promptTokenCount": sum(say.usage[:3]), "cachedContentTokenCount": say.usage[1]}
        usage |= {"candidatesTokenCount": say.usage[3] - 1, "thoughtsTokenCount": 1, "totalTokenCount": sum(say.usage)}

    def event(parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **more}
        return {"candidates": [candidate], "modelVersion": model, **({"usageMetadata": usage} if more else {})}

    return event(parts, **ending), [event([part]) for part in parts], [event([{"text": ""}], **ending)]


_FORMATS = {"gemini": _gemini, "chat": _chat, "responses": _responses, "messages": _messages, "ollama": _ollama}
