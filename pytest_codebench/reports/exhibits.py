"""A trial's diff, logs and transcript, cut to a size that a page can hold."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ..core.record import Record
from ..core.text import shorten
from ..runs.folder import Run
from ..runs.trial_files import files_of

_LOGS = ("verify.log", "install.log", "setup.log", "agent.log")
_DIFF_BYTES = 60_000
_LOG_BYTES = 12_000
_TRANSCRIPT_BYTES = 8_000_000
_MESSAGE_CHARACTERS = 4_000
_CALL_CHARACTERS = 1_500
_ENTRIES = 160
_MARKS = {"+++ ": "file", "--- ": "file", "diff": "file", "@": "hunk", "+": "added", "-": "removed"}


class Entry(NamedTuple):
    """A message, or with `kind` "tool" a call and what it returned."""

    kind: str
    title: str
    text: str
    result: str = ""


@dataclass(frozen=True)
class Exhibits:
    diff: list[tuple[str, str]]
    logs: dict[str, str]
    transcript: list[Entry]

    @property
    def size(self) -> int:
        """Roughly the characters that it takes on a page."""
        texts = (*(text for _, text in self.diff), *self.logs.values(), *(e.text + e.result for e in self.transcript))
        return sum(len(text) + 60 for text in texts)


def exhibits(run: Run, record: Record) -> Exhibits:
    files = files_of(run, record)
    logs = {name: _read(files[name], _LOG_BYTES) for name in _LOGS if name in files}
    lines = _read(files["changes.diff"], _DIFF_BYTES).splitlines(keepends=True) if "changes.diff" in files else []
    diff = [(kind, "".join(stretch)) for kind, stretch in groupby(lines, _kind)]
    return Exhibits(diff, logs, _transcript(files["trajectory.json"]) if "trajectory.json" in files else [])


def read_diff(run: Run, record: Record) -> str:
    return _read(path, _DIFF_BYTES) if (path := run.file(record, "changes.diff")) else ""


def _kind(line: str) -> str:
    return _MARKS.get(line[:4]) or _MARKS.get(line[:1], "same")


def _read(path: Path, limit: int) -> str:
    """The start and the end, without reading what lies between."""
    with path.open("rb") as file:
        data = file.read(limit)
        if (size := os.fstat(file.fileno()).st_size) > limit:
            file.seek(size - limit // 2)
            data = data[: limit // 2] + f"\n[... {size - limit} bytes left out ...]\n".encode() + file.read(limit // 2)
    return data.decode(errors="replace")


def _transcript(path: Path) -> list[Entry]:
    if path.stat().st_size > _TRANSCRIPT_BYTES:
        return [Entry("gap", "", "The transcript is too large to show; see trajectory.json.")]
    try:
        entries = [entry for step in json.loads(path.read_bytes())["steps"] for entry in _entries(step)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return [Entry("gap", "", "trajectory.json is damaged.")]
    if len(entries) > _ENTRIES:
        entries[_ENTRIES // 2 : -_ENTRIES // 2] = [Entry("gap", "", f"{len(entries) - _ENTRIES} entries left out")]
    return entries


def _entries(step: Any) -> Iterator[Entry]:
    source = step["source"] if step["source"] in ("system", "user") else "agent"
    for kind, text in (("reasoning", step.get("reasoning_content")), (source, step.get("message"))):
        if text:
            yield Entry(kind, "prompt" if kind == "user" else kind, shorten(_plain(text), _MESSAGE_CHARACTERS))
    results = {
        each.get("source_call_id"): each.get("content") for each in step.get("observation", {}).get("results", ())
    }
    for call in step.get("tool_calls", ()):
        arguments = {name: _plain(value) for name, value in call["arguments"].items()}
        gist = arguments.get("path") or next(iter(arguments.values()), "")
        text = "\n".join(f"{name}:{chr(10) if chr(10) in value else ' '}{value}" for name, value in arguments.items())
        result = _plain(results.get(call["tool_call_id"]) or "")
        title = f"{call['function_name']} {gist[:120]}"
        yield Entry("tool", title, shorten(text, _CALL_CHARACTERS), shorten(result, _CALL_CHARACTERS))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
