"""What happened in a trial, in Harbor's ATIF, saved as it grows."""

import json
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ..core.sink import Sink
from ..core.usage import NO_USAGE, Usage

MOST_NOTES = 30


class Transcript:
    """Also the meter: a trial's usage and turns are the sum of the replies recorded here, however it ends."""

    def __init__(self, sink: Sink, agent: str, model: str | None = None) -> None:
        self.sink = sink
        self.version: str | None = None
        self.events: list[dict[str, Any]] = [{"type": "session_start"}]
        self.tools: list[str] = []
        """The names of the tools that the agent was offered."""
        self.mcp_calls: list[str] = []
        """Each as SERVER/TOOL."""
        self.notes: list[str] = []
        """For the record, however the trial ends."""
        self.usages: list[Usage] = []
        self.usage = NO_USAGE
        self.turns = self.truncations = 0
        self.model_seconds = 0.0
        self.steps: list[dict[str, Any]] = []
        self._agent, self._model = agent, model
        self._ends: list[int] = []
        """Where each step that is saved, and has not changed since, ends in the file."""
        self._saved: object = None
        self._lock = threading.RLock()

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < MOST_NOTES:
            self.notes.append(text)

    def system(self, text: str) -> None:
        self._add({"source": "system", "message": text})

    def user(self, text: str) -> None:
        self._add({"source": "user", "message": text})

    def output(self, text: str) -> None:
        """What the agent said in the end, unless its last reply was just that."""
        if not self.steps or (self.steps[-1]["source"], self.steps[-1]["message"]) != ("agent", text):
            self._add({"source": "agent", "message": text})

    def reply(
        self,
        text: str,
        calls: Sequence[tuple[str, str, Mapping[str, Any]]] = (),
        usage: Usage | None = None,
        *,
        reasoning: str | None = None,
        truncated: bool = False,
        seconds: float = 0.0,
    ) -> None:
        """One turn of a model. Each call is its id, the tool's name and the arguments."""
        usage = usage or Usage()
        step = {
            "source": "agent",
            "message": text,
            "reasoning_content": reasoning,
            "tool_calls": [
                {"tool_call_id": key, "function_name": name, "arguments": args} for key, name, args in calls
            ],
            "metrics": _metrics(usage),
            "extra": {"truncated": True} if truncated else None,
        }
        with self._lock:
            self.usages.append(usage)
            self.usage += usage
            self.turns += 1
            self.truncations += truncated
            self.model_seconds += seconds
            self.events += [{"type": "tool_start", "tool": name, "arguments": args} for _, name, args in calls]
            self._add({key: value for key, value in step.items() if value or key == "message"})
            self.save()
            if self.sink.label is not None:
                self.sink.show(f"turn {self.turns}", text)
                for _, name, args in calls:
                    self.sink.show(f"turn {self.turns}, {name}", " ".join(map(str, args.values())) or "()")

    def tool_result(self, call_id: str, text: str) -> None:
        self.sink.show("result", text)
        with self._lock:
            for step in reversed(self.steps):
                for call in step.get("tool_calls", ()):
                    if call["tool_call_id"] == call_id:
                        results = step.setdefault("observation", {"results": []})["results"]
                        results.append({"source_call_id": call_id, "content": text})
                        del self._ends[step["step_id"] - 1 :]
                        self.events.append({"type": "tool_end", "tool": call["function_name"]})
                        return

    def save(self) -> None:
        """Only new steps are written, and after them all that can still change."""
        with self._lock:
            if self.sink.folder is None or self._saved == (now := (len(self.steps), len(self.events), self.version)):
                return
            agent = {"name": self._agent, "version": self.version or "unknown", "model_name": self._model}
            totals = {f"total_{key}": value for key, value in _metrics(self.usage).items() if key != "extra"}
            metrics = {**(totals if self.usages else {}), "total_steps": len(self.steps)}
            offset = self._ends[-1] if self._ends else 0
            head = {"schema_version": "ATIF-v1.8", "session_id": self.sink.folder.name}
            data = bytearray() if offset else bytearray(self._encode(head)[:-1] + b', "steps": [')
            for step in self.steps[len(self._ends) :]:
                data += (b",\n" if self._ends else b"\n") + self._encode(step)
                self._ends.append(offset + len(data))
            data += b"\n], " + self._encode({"agent": agent, "final_metrics": metrics})[1:] + b"\n"
            self.sink.write_from("trajectory.json", offset, bytes(data))
            self._saved = now

    def _encode(self, value: dict[str, Any]) -> bytes:
        return json.dumps(self.sink.redact.deep(value), ensure_ascii=False).encode()

    def _add(self, step: dict[str, Any]) -> None:
        with self._lock:
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            self.steps.append({"step_id": len(self.steps) + 1, "timestamp": now, **step})


def _metrics(usage: Usage) -> dict[str, Any]:
    """ATIF's prompt tokens include the cached ones."""
    metrics = {
        "prompt_tokens": None
        if usage.input is None
        else usage.input + (usage.cache_read or 0) + (usage.cache_write or 0),
        "completion_tokens": usage.output,
        "cached_tokens": usage.cache_read,
        "cost_usd": usage.cost,
        "extra": {"cache_write_tokens": usage.cache_write} if usage.cache_write else None,
    }
    return {key: value for key, value in metrics.items() if value is not None}
