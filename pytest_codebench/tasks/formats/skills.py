"""A skill's evals/evals.json: prompts, with statements in prose that a model judges."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, Field

from ...core.config import Many
from ...core.errors import FileError
from .. import tree as trees
from ..reading import Row, read_rows
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task

_NAME = "evals.json"
_OTHER_GRADERS = ("scorers", "graders", "checks", "grader", "validators")
_WORDING = ("text", "description", "assertion", "check", "criterion", "name")


class Given(Foreign, frozen=True):
    path: str = Field(validation_alias=AliasChoices("path", "name"))
    content: str | None = None


class Eval(Foreign, frozen=True):
    id: str | None = Field(None, validation_alias=AliasChoices("id", "name", "eval_name"))
    prompt: str = Field(pattern=r"\S", validation_alias=AliasChoices("prompt", "query"))
    files: Many[str | Given] = ()
    expected_output: Any = None
    assertions: Many[str | dict[str, Any]] = ()
    expectations: Many[str | dict[str, Any]] = ()
    expected_behavior: Many[str] = ()


def load(path: Path) -> list[LoadedTask] | None:
    files = _found(path)
    return [task for file in files for task in _tasks(file, several=len(files) > 1)] if files else None


def _found(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.name == _NAME and (_skill_of(path) or _names_a_skill(path)) else []
    found = []
    for top, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name not in (".git", ".codebench", "node_modules"))
        if _NAME in names:
            found += _found(Path(top, _NAME))
    return found


def _names_a_skill(file: Path) -> bool:
    return any(isinstance(row.value, dict) and row.value.keys() >= {"skill_name", "evals"} for row in read_rows(file))


def _skill_of(file: Path, name: object = None) -> Path | None:
    """Its folder: above the file, or else the one of that name in the repository."""
    top = file.parent.parent
    folders = [top, file.parent]
    if isinstance(name, str) and Path(name).name == name:
        folders += (top / place / name for place in ("", "skills", ".claude/skills", ".agents/skills"))
    return next((folder for folder in folders if (folder / "SKILL.md").is_file()), None)


def _tasks(file: Path, several: bool) -> list[LoadedTask]:
    rows, name = read_rows(file), None
    if len(rows) == 1 and isinstance(whole := rows[0].value, dict) and "prompt" not in whole:
        if not isinstance(whole.get("evals"), list):
            raise FileError(file, rows[0].line, "expected a list named `evals`")
        rows, name = [Row(each, rows[0].line) for each in whole["evals"]], whole.get("skill_name")
    skill, tasks = _skill_of(file, name), []
    for number, row in enumerate(rows, 1):
        given = validated(Eval, row, file)
        prefix = f"{(skill or file.parent.parent).name}/" if several else ""
        keys = {"id": f"{prefix}{given.id or number}", "prompt": given.prompt}
        try:
            keys |= _content(given, row, file, skill)
        except ValueError as error:
            tasks.append(make_task(file, row, {**keys, "verify": "unchecked"}, str(error)))
        else:
            tasks.append(replace(make_task(file, row, keys), skill=skill))
    return tasks


def _content(given: Eval, row: Row, file: Path, skill: Path | None) -> dict[str, Any]:
    """Raises ValueError with the task's problem."""
    if skill is None:
        raise ValueError(f"there is no SKILL.md in {file.parent.parent}")
    if other := next((key for key in _OTHER_GRADERS if row.value.get(key)), None):
        raise ValueError(f"it has `{other}`, which only its own harness can run")
    expected = given.expected_output
    expected = expected if isinstance(expected, str | None) else json.dumps(expected, ensure_ascii=False)
    statements = [*map(_worded, (*given.assertions, *given.expectations)), *given.expected_behavior]
    if not (statements := statements or list(filter(None, [expected]))):
        raise ValueError("it has no `assertions`, `expectations` or `expected_output`")
    sources = dict(_source(each, file) for each in given.files)
    listed = f"\n\nInput files: {', '.join(sources)}" if sources else ""
    return {
        "prompt": given.prompt + listed,
        "workspace": list(sources.values()),
        "verify": {"describe": {"assertions": statements, "expected": expected}},
    }


def _worded(statement: str | dict[str, Any]) -> str:
    """An object with more than its wording is shown to the judge whole."""
    if isinstance(statement, str):
        return statement
    said = {key: value for key, value in statement.items() if key not in ("id", "passed", "evidence")}
    if len(said) == 1 and said.keys() <= set(_WORDING):
        return str(*said.values())
    return json.dumps(said, ensure_ascii=False)


def _source(given: str | Given, file: Path) -> tuple[str, dict[str, Any]]:
    given = Given(path=given) if isinstance(given, str) else given
    name, top = trees.inside(given.path), file.parent.parent.resolve()
    if given.content is not None:
        return name, {"files": {name: given.content}}
    for place in (
        top / name,
        file.parent / name,
        file.parent / "files" / name,
        top / f"evals/{name.partition('evals/')[2] or name}",
    ):
        if (found := place.resolve()).exists() and found.is_relative_to(top):
            return name, {"path": found, "to": name}
    raise ValueError(f"its file {name} is not in {top}")
