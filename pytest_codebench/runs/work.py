"""An agent's work on disk: whole in work.zip for regrading and chains, and as a diff for people."""

import difflib
import json
import os
import zipfile
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

from ..core.errors import FileError
from ..core.record import FORMAT
from ..core.sink import Sink
from ..core.storage import write_file
from ..core.text import Redactor
from ..tasks import tree as trees
from ..tasks.archives import MAX_BYTES
from ..tasks.tree import Changes, Entry, Tree
from ..verify.base import Work

_MAX_DIFF, _MAX_DIFFED_FILE, _MAX_DIFFED_LINES = 4 << 20, 2 << 20, 50_000


def save_work(work: Work, sink: Sink) -> None:
    """work.json lists the changes; the content of the Nth is the member files/N."""
    if (path := sink.path("work.zip")) is None:
        return
    said = {"output": work.output, "stop": work.stop, "events": work.events, "tools": work.tools}
    if work.violation:
        said["violation"] = work.violation
    listed = [[name, entry and entry.kind, entry and entry.mode] for name, entry in work.changes.items()]
    # zipfile seeks back and forth for each member, which is free in memory.
    buffer = BytesIO() if sum(entry.size for entry in work.changes.values() if entry) < 1 << 20 else None
    with zipfile.ZipFile(buffer or path, "w") as archive:
        manifest = {"format": FORMAT, **sink.redact.deep(said), "changes": listed}
        archive.writestr("work.json", sink.redact(json.dumps(manifest)))
        for number, entry in enumerate(work.changes.values()):
            if entry and entry.kind != "dir":
                with (
                    entry.open() as source,
                    archive.open(f"files/{number}", "w", force_zip64=entry.size > 1 << 30) as target,
                ):
                    _copy_redacted(source, target, sink.redact)
    if buffer:
        write_file(path, buffer.getvalue())


def _copy_redacted(source: IO[bytes], target: IO[bytes], redact: Redactor) -> None:
    overlap, held = max((len(os.fsencode(secret)) for secret in redact.secrets), default=0), b""
    while chunk := source.read(1 << 18):
        data = redact(held + chunk)
        cut = max(0, len(data) - overlap)
        target.write(data[:cut])
        held = data[cut:]
    target.write(held)


def load_work(path: Path) -> Work:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MB")
            said = json.loads(archive.read("work.json"))
            changes: dict[str, Entry | None] = {}
            for number, (name, kind, mode) in enumerate(said["changes"]):
                data = archive.read(f"files/{number}") if kind in ("file", "link") else b""
                changes[trees.inside(name)] = kind and Entry(
                    kind, data, mode & 0o777, size=len(data) * (kind == "file")
                )
            violation = tuple(said.get("violation", ())) or None
            return Work(changes, said["output"], said["stop"], tuple(said["events"]), tuple(said["tools"]), violation)
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise FileError(path, None, f"cannot read the saved work: {error}") from None


def diff_text(start: Tree, changes: Changes) -> str:
    parts: list[str] = []
    size = 0
    for path in sorted(path for path in changes if not trees.in_git(path)):
        if size > _MAX_DIFF:
            return "".join([*parts, "[... the rest is in work.zip ...]\n"])
        parts.append("".join(_file_diff(path, start.get(path), changes[path])))
        size += len(parts[-1])
    return "".join(parts)


def _file_diff(path: str, before: Entry | None, after: Entry | None) -> Iterator[str]:
    before, after = (entry if entry and entry.kind != "dir" else None for entry in (before, after))
    if not before and not after:
        return
    yield f"diff --git a/{path} b/{path}\n"
    if not before or not after:
        yield f"{'new' if after else 'deleted'} file mode {_git_mode(after or before)}\n"
    elif _git_mode(before) != _git_mode(after):
        yield f"old mode {_git_mode(before)}\nnew mode {_git_mode(after)}\n"
    old, new = _lines(before), _lines(after)
    names = f"a/{path}" if before else "/dev/null", f"b/{path}" if after else "/dev/null"
    if old is None or new is None:
        yield f"Binary files {names[0]} and {names[1]} differ\n"
        return
    for line in _unified(old, new, names):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _unified(old: list[str], new: list[str], names: tuple[str, str]) -> Iterator[str]:
    """difflib can take minutes on a long file that was rewritten. That is shown as one replacement instead."""
    counts = Counter(new)
    if sum(counts[line] for line in old if counts[line] <= len(new) // 100 + 1) < 2_000_000:
        yield from difflib.unified_diff(old, new, *names)
    elif old != new:
        yield from (f"--- {names[0]}\n", f"+++ {names[1]}\n", f"@@ -1,{len(old)} +1,{len(new)} @@\n")
        yield from (sign + line for sign, lines in (("-", old), ("+", new)) for line in lines)


def _git_mode(entry: Entry | None) -> str:
    return "120000" if entry and entry.kind == "link" else "100755" if entry and entry.mode & 0o100 else "100644"


def _lines(entry: Entry | None) -> list[str] | None:
    """None for what is binary, or too large to compare quickly."""
    if entry is None:
        return []
    if entry.size > _MAX_DIFFED_FILE or b"\0" in (data := entry.read()) or data.count(b"\n") > _MAX_DIFFED_LINES:
        return None
    *whole, last = data.decode(errors="replace").split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
