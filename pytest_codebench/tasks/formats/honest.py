"""2501's "honest benchmark": a prompt, a zip of files, and a check in Python or shell."""

import os
import re
from pathlib import Path
from typing import Any

from ...core.errors import FileError
from ..archives import has_folder
from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task, own_keys, rows_of

ROOT = ".codebench-root"
"""Among the task's checks, what belongs in the folder above the workspace."""

_FORMS = ("test_command", "test_script", "test")
_PROGRAM = re.compile(r"""(?:^|[(\[]\s*["']|[&|;]\s*)(cargo|curl|docker|git|java|node|np[mx]|terraform)["'\s]""")
_ONLINE = re.compile(r"https?://|\binstall\b", re.IGNORECASE)


class Case(Foreign, frozen=True):
    id: str
    input: str
    test_command: str | None = None
    test_script: str | None = None
    test: str | None = None


def read(path: Path) -> list[Row] | None:
    return rows_of(path, lambda row: "input" in row and not row.keys().isdisjoint(_FORMS))


def load(path: Path) -> list[LoadedTask] | None:
    rows = read(path)
    return [_task(path, row) for row in rows] if rows else None


def _task(file: Path, row: Row) -> LoadedTask:
    case = validated(Case, row, file)
    form = next((name for name in _FORMS if (getattr(case, name) or "").strip()), None)
    if form is None:
        raise FileError(file, row.line, f"task '{case.id}' has no check; give it one of {', '.join(_FORMS)}")
    if {"", ".", ".."} & set(case.id.split("/")):
        raise FileError(file, row.line, f"the id '{case.id}' cannot name the task's folder")
    code: str = getattr(case, form)
    archive = _near(file, f"datasets/{case.id}.zip") or _near(file, f"files/{case.id}.zip")
    older = f"files/{case.id}" in code and f"datasets/{case.id}" not in code
    scripts = _near(file, "scripts")
    keys = {
        "prompt": case.input,
        "workspace": _source(archive, case.id) if archive else (),
        "checks": {"path": scripts, "to": f"{ROOT}/scripts"} if scripts and "scripts" in code else (),
        "verify": {"honest": {"folder": f"{'files' if older else 'datasets'}/{case.id}", form: code}},
        "requires": sorted(set(_PROGRAM.findall(code))),
        "network": bool(_ONLINE.search(case.input)),
        "limits": {"seconds": 600},
        **own_keys(row),
    }
    named = re.findall(r"(?<![\w/])(?:\./)?(scripts/[\w/-]+\.\w+)", code) if "cd " not in code else []
    missing = next((name for name in named if not _near(file, name)), None)
    return make_task(file, row, keys, missing and f"its check needs {missing}, beside {file.name} or one folder up")


def _near(file: Path, name: str) -> Path | None:
    places = (top / each for top in file.absolute().parents[:2] for each in (name, re.sub(r"\.zip$", ".ZIP", name)))
    return next(filter(os.path.exists, places), None)


def _source(archive: Path, name: str) -> dict[str, Any]:
    """A zip of the folder's content, without the folder, means the same."""
    return {"path": archive, "subdir": name if has_folder(archive, name) else None}
