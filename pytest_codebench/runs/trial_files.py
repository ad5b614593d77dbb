"""Listing the files of a run's trials. A record or a link from elsewhere cannot lead out of the run."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..core.record import Record
from .folder import Run


def own_folder(run: Run, record: Record) -> Path | None:
    root = os.path.join(os.path.realpath(run.path), "")
    folder = os.path.realpath(os.path.join(root, record.folder or ""))
    return Path(folder) if folder.startswith(root) and os.path.isdir(folder) else None


def files_of(run: Run, record: Record) -> dict[str, Path]:
    """Those of the last round, by name."""
    if (folder := own_folder(run, record)) is None:
        return {}
    return {entry.name: folder / entry.name for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)}


def all_files(run: Run) -> Iterator[tuple[str, Path]]:
    """Those of every line and round, by their names in the run folder."""
    root = run.path.resolve()
    for folder in dict.fromkeys(filter(None, (own_folder(run, record) for record in run.lines))):
        for path in sorted(folder.rglob("*")):
            if path.is_file() and not path.is_symlink():
                yield path.relative_to(root).as_posix(), path
