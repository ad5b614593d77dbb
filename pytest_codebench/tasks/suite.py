"""Loading a suite: task files, their defaults and their lock."""

import heapq
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..core.config import explain
from ..core.errors import FileError, UsageError, suggestion, unknown
from ..core.registry import Registry
from ..core.storage import write_atomically
from .discovery import (
    container_tasks,
    content_paths,
    is_task_name,
    is_terminal_benchs,
    owns_folder,
    suite_file,
    task_files,
)
from .model import Install, Limits, Service, Source, SuiteFile, Task
from .reading import Row, data_kind, each_row, read_rows, read_text
from .shipped import shipped_suites
from .sources import task_hash

LOCK_NAME = "suite.lock.json"

M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class LoadedTask:
    """A task, and where it came from."""

    task: Task
    file: Path | None = None
    row: Row | None = field(default=None, compare=False, repr=False)
    problem: str | None = None
    """Why an imported task cannot run here. Its trials are errors that say so; the other tasks still run."""
    hashed_as: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """Keys as an importer used to write them for the same input, so that earlier runs keep their hashes."""
    skill: Path | None = None
    """The folder of a skill that the task is to be run without and with."""

    @cached_property
    def hash(self) -> str:
        return task_hash(self.task.model_copy(update=self.hashed_as) if self.hashed_as else self.task, self.file)

    def error(self, cause: str, *place: int | str) -> UsageError:
        line = self.row.line_of(place) if self.row else None
        return FileError(self.file or "task", line, f"task '{self.task.id}': {cause}")


@dataclass(frozen=True)
class Suite:
    name: str
    folder: Path
    tasks: tuple[LoadedTask, ...] = ()
    settings: SuiteFile = field(default_factory=SuiteFile)

    def locked_tests(self, loaded: LoadedTask) -> tuple[str, ...] | None:
        """The expected tests in the suite's lock, unless the task has changed since."""
        entry = self.lock.get(loaded.task.id)
        return entry[1] if entry and entry[0] == loaded.hash else None

    def write_lock(self, tests: Mapping[str, Sequence[str]]) -> None:
        """Set the expected tests of these tasks, by id. The entries of other tasks stay."""
        hashes = {loaded.task.id: loaded for loaded in self.tasks}
        kept = read_lock(self.folder)
        entries = kept | {name: (hashes[name].hash, tuple(ids)) for name, ids in tests.items()}
        tasks = {name: {"hash": hashed, "tests": ids} for name, (hashed, ids) in sorted(entries.items())}
        text = json.dumps({"format": 1, "tasks": tasks}, indent=1, ensure_ascii=False)
        write_atomically(self.folder / LOCK_NAME, f"{text}\n".encode())

    @cached_property
    def lock(self) -> dict[str, tuple[str, tuple[str, ...]]]:
        return read_lock(self.folder)


def read_lock(folder: Path) -> dict[str, tuple[str, tuple[str, ...]]]:
    """Each locked task's hash and expected tests, by id."""
    path = folder / LOCK_NAME
    if not path.exists():
        return {}
    try:
        tasks = json.loads(read_text(path))["tasks"]
        return {name: (entry["hash"], tuple(entry["tests"])) for name, entry in tasks.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise FileError(
            path, None, "the lock is damaged; delete it, and write it again with `codebench validate --lock`"
        ) from None


def locate(name: str, start: Path) -> Path:
    """A shipped suite's folder, or the user's path. A bare name means the shipped suite unless it is a suite here."""
    path, shipped = start / os.path.expanduser(name), shipped_suites()
    if name in shipped and not (path.is_dir() and suite_file(path)):
        return shipped[name]
    if not name or not path.exists():
        raise UsageError(f"{unknown('suite', name, shipped)}; or the path of a task file or folder")
    return Path(os.path.abspath(path))


def load_suite(path: Path, registry: Registry, most: int | None = None) -> Suite:
    """The tasks at a path, or the first `most`, in our own format or in one that an importer knows."""
    files = (
        task_files(path)
        if path.is_dir()
        else [path]
        if is_task_name(path.name) and not is_terminal_benchs(path)
        else []
    )
    if not files:
        if imported := _imported(path, registry):
            return Suite(_bare_name(path), path if path.is_dir() else path.parent, in_order(imported)[:most])
        if imported is not None:
            raise FileError(path, None, "no tasks here")
        if path.is_dir():
            raise FileError(path, None, "no tasks here: expected task.yaml, *.task.yaml or a format we can import")
        if not data_kind(path):
            raise FileError(path, None, "not a task file: expected YAML, JSON, JSONL or parquet")
        files = [path]
    suite = enclosing_suite(path) or _bare_suite(path)
    others = _among_ours(path, files, registry) if path.is_dir() else []

    def every_task() -> Iterator[LoadedTask]:
        return itertools.chain((each for file in files for each in load_file(file, suite)), others)

    return replace(suite, tasks=first_tasks(every_task, most))


def _among_ours(folder: Path, files: Sequence[Path], registry: Registry) -> list[LoadedTask]:
    """Harbor's tasks in a folder that has ours too, unless they are the content of one."""
    found = [
        file for file in container_tasks(folder) if file.suffix == ".yaml" or (file.parent / "environment").is_dir()
    ]
    if not found:
        return []
    content = {path for file in (*files, *filter(None, [suite_file(folder)])) for path in content_paths(file)}
    return [task for file in found if content.isdisjoint(file.parents) for task in _imported(file, registry) or ()]


def _imported(path: Path, registry: Registry) -> tuple[LoadedTask, ...] | None:
    try:
        for name in registry.names("task_formats"):
            if (tasks := registry.get("task_formats", name)(path)) is not None:
                return tuple(task if isinstance(task, LoadedTask) else LoadedTask(task, path) for task in tasks)
        return None
    finally:
        row_shapes.cache_clear()


@lru_cache(maxsize=1)
def row_shapes(file: Path) -> list[dict[str, Any]]:
    """For importers, each of which is offered the same file: one row for each set of keys and kinds of value."""
    shapes: dict[object, dict[str, Any]] = {}
    for row in each_row(file):
        if isinstance(row.value, dict):
            shapes.setdefault(
                tuple(
                    (key, type(value), isinstance(value, str) and value.isdigit()) for key, value in row.value.items()
                ),
                row.value,
            )
    return list(shapes.values())


def _bare_suite(path: Path) -> Suite:
    if path.is_dir():
        return Suite(path.name, path)
    return Suite(path.parent.name if owns_folder(path.name) else _bare_name(path), path.parent)


def _bare_name(path: Path) -> str:
    name = path.name
    for suffix in () if path.is_dir() else (".gz", ".yaml", ".yml", ".jsonl", ".ndjson", ".json", ".parquet", ".task"):
        name = name[: -len(suffix)] if name.lower().endswith(suffix) else name
    return name or path.name


def enclosing_suite(path: Path) -> Suite | None:
    """The nearest folder at or above the path that has a suite.yaml, without its tasks."""
    for folder in (path, *path.parents) if path.is_dir() else path.parents:
        if os.access(folder, os.R_OK) and (file := suite_file(folder)):
            rows = read_rows(file)
            settings = validated(SuiteFile, rows[0] if rows else Row({}, 1), file)
            return Suite(settings.name or folder.name, folder, (), _with_own_paths(settings, rows, file))
        if (folder / ".git").exists():
            break
    return None


def _with_own_paths(settings: SuiteFile, rows: list[Row], file: Path) -> SuiteFile:
    """Validate the defaults here, so that their paths start from suite.yaml and their errors name it."""
    if not settings.defaults:
        return settings
    row = Row(rows[0].value["defaults"], rows[0].line_of(["defaults"]))
    sample = validated(Task, row, file, {"prompt": "-", "verify": "-", **settings.defaults})
    defaults = {key: getattr(sample, key) for key in settings.defaults}
    return settings.model_copy(update={"defaults": defaults})


def load_file(file: Path, suite: Suite) -> Iterator[LoadedTask]:
    rows = each_row(file)
    if not (first := list(itertools.islice(rows, 2))):
        raise FileError(file, None, "the file holds no task")
    name = file.parent.name if owns_folder(file.name) else _bare_name(file)
    defaults = suite.settings.defaults
    for number, row in enumerate(itertools.chain(first, rows), 1):
        value = row.value
        if isinstance(value, dict):
            value = {"id": name if len(first) == 1 else f"{name}-{number}", **defaults, **value}
            if "limits" in defaults and isinstance(value["limits"], dict):
                value["limits"] = defaults["limits"].model_dump(exclude_unset=True) | value["limits"]
        yield LoadedTask(validated(Task, row, file, value), file, row.place())


def validated(model: type[M], row: Row, file: Path, value: Any = None) -> M:
    """The row, or `value` made from it, as a model. Raises FileError with the line and cause."""
    if not isinstance(row.value, dict):
        raise FileError(file, row.line, f"expected keys and values, but found {str(row.value)[:60]!r}")
    try:
        return model.model_validate(row.value if value is None else value, context={"folder": file.parent})
    except ValidationError as error:
        place, cause = explain(error, model, Source, Limits, Install, Service)
        raise FileError(file, row.line_of(place), cause) from None


def first_tasks(load: Callable[[], Iterable[LoadedTask]], most: int | None) -> tuple[LoadedTask, ...]:
    """In order. All are checked, but those after the first `most` are not held in memory."""
    if most is not None:
        first = heapq.nsmallest(most, _unique(load()), key=_tier)
        if all(loaded.task.after is None for loaded in first):
            return tuple(first)
    return in_order(tuple(load()))[:most]


def _tier(loaded: LoadedTask) -> int:
    return loaded.task.tier or 0


def _unique(tasks: Iterable[LoadedTask]) -> Iterator[LoadedTask]:
    places: dict[str, tuple[Path | None, int | None]] = {}
    for loaded in tasks:
        if loaded.task.id in places:
            where = ":".join(str(part) for part in places[loaded.task.id] if part)
            raise loaded.error(f"duplicate id: it is already used at {where}", "id")
        places[loaded.task.id] = loaded.file, loaded.row.line if loaded.row else None
        yield loaded


def in_order(tasks: tuple[LoadedTask, ...]) -> tuple[LoadedTask, ...]:
    """By tier and then as found, but each task after the one that it follows. Ids must be unique."""
    by_id = {loaded.task.id: loaded for loaded in _unique(tasks)}
    ordered: dict[str, LoadedTask] = {}
    for loaded in sorted(tasks, key=_tier):
        chain = [loaded]
        while (after := chain[-1].task.after) is not None and after not in ordered:
            if after not in by_id:
                hint = suggestion(after, by_id) or " If it is in another file, run the whole folder."
                raise chain[-1].error(f"it comes after '{after}', which is not among the tasks.{hint}", "after")
            if by_id[after] in chain:
                raise chain[-1].error("'after' leads round in a circle", "after")
            chain.append(by_id[after])
        ordered |= {each.task.id: each for each in reversed(chain)}
    return tuple(ordered.values())
