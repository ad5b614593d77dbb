"""Harbor and Terminal-Bench: a folder with an instruction, an image, and a script that tests the container."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from ....core.errors import FileError
from ...discovery import container_tasks
from ...reading import Row
from ...suite import LoadedTask
from . import task, terminal_bench
from .parts import unrunnable


def load(path: Path) -> list[LoadedTask] | None:
    """A file that cannot be read is one task's problem, if there are others that can."""
    tasks, errors = [], []
    for file in container_tasks(path):
        try:
            tasks.append((task.load if file.suffix == ".toml" else terminal_bench.load)(file))
        except FileError as error:
            tasks.append(unrunnable(file, Row({}, 0), {"id": file.parent.name}, str(error)))
            errors.append(error)
    if errors and len(errors) == len(tasks):
        raise errors[0]
    counts = Counter(each.task.id for each in tasks)
    return [each if counts[each.task.id] == 1 else _named_by_place(each, path) for each in tasks] or None


def _named_by_place(loaded: LoadedTask, top: Path) -> LoadedTask:
    assert loaded.file
    name = loaded.file.parent.relative_to(top).as_posix()
    return replace(loaded, task=loaded.task.model_copy(update={"id": name}))
