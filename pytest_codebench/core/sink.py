"""Where a trial puts its transcript, diff and logs."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from .storage import write_all, write_atomically, write_file
from .text import Redactor, encodable, printable

_LONGEST_LINE = 240


class Sink:
    """Writes a trial's files to `folder`, with keys blanked. Without a folder it keeps nothing."""

    def __init__(
        self,
        folder: Path | None = None,
        redact: Redactor | None = None,
        *,
        echo: bool = False,
        label: str | None = None,
    ) -> None:
        self.folder = folder
        self.redact = redact or Redactor()
        self.echo = echo
        self.label = label
        """Names the trial before each line of `show`. Without one, nothing is shown."""
        self._made = False
        self._written: set[str] = set()
        self._logging = threading.Lock()
        self._undecided: dict[str, bytes] = {}
        """The end of each log, where that may be the start of a key. It is written again with the next chunk."""

    def path(self, name: str) -> Path | None:
        """For a file that the caller writes, and redacts, itself."""
        if self.folder is None:
            return None
        path = self.folder / name
        if not self._made or "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._made = True
        return path

    def write(self, name: str, text: str) -> None:
        if path := self.path(name):
            write = write_atomically if name in self._written else write_file
            write(path, encodable(self.redact(text)).encode())
            self._written.add(name)

    def write_from(self, name: str, offset: int, data: bytes) -> None:
        """Replace a file's end, with data that the caller has redacted."""
        if path := self.path(name):
            with open(path, "r+b" if offset else "wb", buffering=0) as file:
                file.seek(offset)
                write_all(file.fileno(), data)
                file.truncate()

    def write_json(self, name: str, value: Any) -> None:
        if self.folder:
            text = json.dumps(value, ensure_ascii=False)
            self.write(name, json.dumps(self.redact.deep(value)) if self.redact.found_in(text) else text)

    def set_aside(self, name: str, but: tuple[str, ...] = ()) -> None:
        """Move the files written so far into a subfolder, to make room for those of another go."""
        files = [each for each in self.folder.glob("*.*") if each.name not in but] if self.folder else []
        for file in files:
            self._undecided.pop(file.name, None)
            (file.parent / name).mkdir(exist_ok=True)
            file.replace(file.parent / name / file.name)

    def show(self, what: str, text: str) -> None:
        """One line as it happens. It goes to stderr, which xdist's workers share with the terminal."""
        if self.label is not None and text.strip():
            line = " ".join(printable(self.redact(f"[{self.label}] {what}: {text}")).split())
            sys.stderr.write(f"\n{line[:_LONGEST_LINE]}")
            sys.stderr.flush()

    def log(self, name: str, chunk: bytes) -> None:
        """Add to a log as it grows."""
        with self._logging:
            before = self._undecided.pop(name, b"")
            chunk = self.redact(before + chunk)
            end = self._undecided[name] = self.redact.unfinished(chunk)
            if self.echo:
                print(printable(chunk.removesuffix(end).decode(errors="replace")), end="", flush=True)
            if path := self.path(name):
                if before:
                    os.truncate(path, path.stat().st_size - len(before))
                write_file(path, chunk, append=True)
