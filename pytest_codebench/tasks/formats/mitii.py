"""Mitii's benchmark: arrays of tasks with one-line rules, and indexes of such files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field

from ...core.config import Many
from ...core.errors import FileError
from ..model import Check, Inside
from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, holds, json_files, make_task, own_keys, rows_of


class Index(Foreign, frozen=True):
    includes: Many[str]


class Case(Foreign, frozen=True):
    id: str
    verify: Many[Check] = Field(min_length=1)
    tier: str | None = None
    category: str | None = None
    severity: str | None = None
    tags: Many[str] = ()
    fixture: Inside | None = None
    timeout_ms: float | None = Field(None, alias="timeoutMs", gt=0)


def load(path: Path) -> list[LoadedTask] | None:
    if not holds(path, _sign):
        return None
    seen: set[Path] = set()
    return [task for file in (json_files(path) if path.is_dir() else [path]) for task in _read(file, seen)]


def _sign(row: dict[str, Any]) -> bool:
    """Our own tasks have a prompt and rules too, but none of these keys, and their tier is a number."""
    worded = isinstance(row.get("tier"), str) and not row["tier"].isdigit()
    foreign = worded or not row.keys().isdisjoint(("category", "fixture", "timeoutMs"))
    return row.keys() - {"$schema"} == {"includes"} or (foreign and "prompt" in row and "verify" in row)


def _read(file: Path, seen: set[Path], *, included: bool = False) -> Iterator[LoadedTask]:
    """A folder also holds manifests and the like. But all that an index includes must be tasks."""
    rows = rows_of(file, lambda row: included or "includes" in row or "prompt" in row or "verify" in row)
    if rows is None and included:
        raise FileError(file, None, "an index includes this file, but it is not a JSON file of tasks")
    if rows is None or file.resolve() in seen:
        return
    seen.add(file.resolve())
    for row in rows:
        if isinstance(row.value, dict) and "includes" in row.value:
            for name in validated(Index, row, file).includes:
                if not (other := file.parent / name.replace("\\", "/")).is_file():
                    raise FileError(file, row.line, f"it includes '{name}', which does not exist")
                yield from _read(other, seen, included=True)
        else:
            yield _task(file, row)


def _task(file: Path, row: Row) -> LoadedTask:
    case = validated(Case, row, file)
    fixture = _fixture(file, case.fixture) if case.fixture else None
    uses_git = any(re.match(r"command_exit_0:.*\bgit\s", str(rule)) for rule in case.verify)
    keys = {
        "workspace": fixture or (),
        "git": uses_git,
        "requires": ["git"] if uses_git else [],
        "limits": {"seconds": case.timeout_ms / 1000} if case.timeout_ms else {},
        **own_keys(row, "tier"),
        "tags": list(dict.fromkeys(filter(None, (case.tier, case.category, case.severity, *case.tags)))),
        "verify": case.verify if "exit_0" in case.verify else ("exit_0", *case.verify),
    }
    missing = f"there is no folder fixtures/{case.fixture} beside or above {file.name}"
    return make_task(file, row, keys, missing if case.fixture and not fixture else None)


def _fixture(file: Path, name: str) -> Path | None:
    nearest = next((folder / "fixtures" for folder in file.resolve().parents if (folder / "fixtures").is_dir()), None)
    return nearest / name if nearest and (nearest / name).is_dir() else None
