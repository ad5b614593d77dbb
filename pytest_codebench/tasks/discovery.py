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
    sign = rb"""(?m)^[^\w#\n]{0,6}(prompt|verify)["']?\s*:|[{,]\s*["']?prompt["']?\s*:"""
    return bool(re.search(sign, _beginning(file))) and not is_terminal_benchs(file)


def is_terminal_benchs(file: Path) -> bool:
    """Terminal-Bench 1 has a task.yaml too."""
    if file.name != "task.yaml" or not file.is_file():
        return False
    keys = set(re.findall(rb"(?m)^[\x80-\xff]{0,3}(\w+) *:", _beginning(file)))
    return keys.isdisjoint((b"prompt", b"verify")) and not keys.isdisjoint((b"instruction", b"descriptions"))


def _beginning(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(1 << 20).replace(b"\0", b"")


def container_tasks(path: Path) -> list[Path]:
    """Harbor's and Terminal-Bench's task files at any depth, but not among another task's own files."""
    if not path.is_dir():
        return [path] if path.name == "task.toml" or is_terminal_benchs(path) else []
    found, seen = [], set()
    for top, folders, names in os.walk(path, followlinks=True):
        file = Path(top, "task.toml" if "task.toml" in names else "task.yaml")
        is_task = file.name in names and (file.suffix == ".toml" or is_terminal_benchs(file))
        is_new = (real := os.path.realpath(top)) not in seen
        seen.add(real)
        if is_task and is_new:
            found.append(file)
        entered = sorted(name for name in folders if not name.startswith(".") and name not in _NEVER_ENTERED)
        folders[:] = entered if is_new and file.name not in names else []
    return found


def task_files(folder: Path) -> list[Path]:
    """The task files below a folder, sorted. Files that are part of another task's content do not count."""
    found: list[Path] = []
    for top, folders, names in os.walk(folder):
        here = [Path(top, name) for name in names if is_task_name(name)]
        found += (file for file in here if not is_terminal_benchs(file))
        entered = (name for name in folders if not name.startswith(".") and name not in _NEVER_ENTERED)
        is_harbors = "task.toml" in names and "instruction.md" in names
        folders[:] = [] if is_harbors or any(owns_folder(file.name) for file in here) else entered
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
