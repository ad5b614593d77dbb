"""Telling task files from the files that tasks are made of. Light enough for every pytest run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_TASK_FILE = re.compile(r"(task\.ya?ml|.+\.task\.(ya?ml|jsonl?)(\.gz)?)", re.IGNORECASE)
_SUITE_FILE = re.compile(r"suite\.ya?ml", re.IGNORECASE)
_NEVER_ENTERED = ("node_modules", "__pycache__", "__MACOSX", "site-packages")


def is_task_name(name: str) -> bool:
    return bool(_TASK_FILE.fullmatch(name)) and not name.startswith("._")


def owns_folder(name: str) -> bool:
    """A folder with a plain task.yaml belongs to that task, with all that is in it."""
    return name.lower() in ("task.yaml", "task.yml")


def is_suite_name(name: str) -> bool:
    return bool(_SUITE_FILE.fullmatch(name))


def suite_file(folder: Path) -> Path | None:
    return next((folder / name for name in sorted(os.listdir(folder)) if is_suite_name(name)), None)


def is_ours(file: Path) -> bool:
    """Other tools have files called task.yaml too."""
    if not owns_folder(file.name):
        return is_task_name(file.name)
    with file.open("rb") as opened:
        text = opened.read(1 << 20).replace(b"\0", b"")
    return bool(re.search(rb"""(?m)^[^\w#\n]{0,6}(prompt|verify)["']?\s*:|[{,]\s*["']?prompt["']?\s*:""", text))


def task_files(folder: Path) -> list[Path]:
    """The task files below a folder, sorted. Files that are part of another task's content do not count."""
    found = []
    for top, folders, names in os.walk(folder):
        here = [Path(top, name) for name in names if is_task_name(name)]
        found += here
        entered = (name for name in folders if not name.startswith(".") and name not in _NEVER_ENTERED)
        folders[:] = [] if any(owns_folder(file.name) for file in here) else entered
    nested = {file.parent for file in found}
    outer = [file for file in found if any(file.parent in other.parents for other in nested)]
    content = {path for file in outer for path in content_paths(file)}
    return sorted(file for file in found if content.isdisjoint(file.parents))


def content_paths(file: Path) -> set[Path]:
    """The files and folders that a task or suite file names as sources, other than those that hold the file itself."""
    from ..core.errors import FileError
    from .reading import each_row

    named: set[str] = set()
    try:
        for row in each_row(file):
            for keys in (row.value, row.value.get("defaults")) if isinstance(row.value, dict) else ():
                if isinstance(keys, dict):
                    named.update(_paths([keys.get(key) for key in ("workspace", "checks", "solution", "wrong")]))
    except FileError:
        return set()  # Loading the task reports it.
    return {Path(os.path.normpath(file.parent / path)) for path in named} - set(file.parents)


def _paths(source: Any) -> Iterator[str]:
    if isinstance(source, str):
        yield source
    elif isinstance(source, dict):
        yield from _paths(source.get("path"))
    elif isinstance(source, list):
        for each in source:
            yield from _paths(each)
