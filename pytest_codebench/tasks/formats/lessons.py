"""LessonReuseBench: pairs of tasks, of which the second can use what the first taught."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from ...core.errors import FileError
from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, holds, json_files, make_task, own_keys, rows_of

# Either would tell the agent that there is a lesson to look for, or which.
_HINTS = ("relevant_lesson", "lesson_pool_available")


class Phase(Foreign, frozen=True):
    name: str
    pair: str
    phase: str = Field(pattern="^[ABab]$")
    description: str = Field(min_length=1)
    setup: dict[str, Any] = {}


def load(path: Path) -> list[LoadedTask] | None:
    if not holds(path, lambda row: "pair" in row and "phase" in row):
        return None
    files = json_files(path) if path.is_dir() else _with_first_phase(path)
    rows = [(file, row) for file in files for row in rows_of(file, lambda row: row.keys() & {"pair", "phase"}) or ()]
    phases = [(file, row, validated(Phase, row, file)) for file, row in rows]
    firsts = {phase.pair: phase.name for _, _, phase in phases if phase.phase in "Aa"}
    return [_task(file, row, phase, firsts) for file, row, phase in phases]


def _with_first_phase(file: Path) -> list[Path]:
    first = re.sub(r"-b(?=\.json)", "-a", file.name.lower())
    return [*(each for each in file.parent.iterdir() if each.name.lower() == first and each != file), file]


def _task(file: Path, row: Row, phase: Phase, firsts: dict[str, str]) -> LoadedTask:
    second = phase.phase in "Bb"
    if second and phase.pair not in firsts:
        raise FileError(file, row.line, f"the pair '{phase.pair}' has no phase A; put its -a.json file beside this one")
    facts = [f"- {key.replace('_', ' ')}: {value}" for key, value in phase.setup.items() if key not in _HINTS]
    keys = {
        "id": phase.name,
        "prompt": "\n".join([phase.description, "", *facts]).strip(),
        "lesson": {},
        "after": firsts[phase.pair] if second else None,
        "verify": "unchecked",
        **own_keys(row, "setup"),
    }
    return make_task(file, row, keys)
