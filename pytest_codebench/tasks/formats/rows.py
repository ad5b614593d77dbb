"""What the importers share: recognising JSON files by their keys, and making tasks of their rows."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...core.errors import FileError
from ..model import Task
from ..reading import Row, data_kind, read_rows
from ..suite import LoadedTask, row_shapes, validated

_NOT_TASKS = ("fixtures", "node_modules", "__MACOSX")

Sign = Callable[[dict[str, Any]], object]
"""Whether a row can only be of one format, by its keys and the kinds of their values."""


class Foreign(BaseModel, frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False):
    """Base of another harness's rows. They gain columns over time, so unknown keys are no error."""


def rows_of(file: Path, sign: Sign) -> list[Row] | None:
    """All rows of a data file, if any shows the sign: a broken row cannot hide the format, nor hide itself."""
    return read_rows(file) if _shows(file, sign) else None


def _shows(file: Path, sign: Sign) -> bool:
    return file.is_file() and data_kind(file) in ("json", "jsonl", "parquet") and any(map(sign, row_shapes(file)))


def json_files(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_TASKS)
        files = (Path(top, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if data_kind(file) in ("json", "jsonl"))


def holds(path: Path, sign: Sign) -> bool:
    """Whether the file, or one in the folder, shows the sign. What cannot be read is left for the loader to report."""
    for file in json_files(path) if path.is_dir() else [path]:
        try:
            if _shows(file, sign):
                return True
        except FileError:
            if file == path:
                raise
    return False


def own_keys(row: Row, *taken: str) -> dict[str, Any]:
    """The keys of our own tasks that a user has added to a row, other than those that the format has `taken`."""
    return {key: value for key, value in row.value.items() if key in Task.model_fields and key not in taken}


def make_task(file: Path, row: Row, keys: Mapping[str, Any], problem: str | None = None) -> LoadedTask:
    """`problem` says what is missing for this one task to run."""
    return LoadedTask(validated(Task, row, file, dict(keys)), file, row.place(), problem)


@cache
def template(name: str) -> str:
    return (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")
