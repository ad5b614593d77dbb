"""An agent's work on disk: whole in work.zip, for regrading and chains."""

import json
import os
import zipfile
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
from ..tasks.tree import Entry
from ..verify.base import Work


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
