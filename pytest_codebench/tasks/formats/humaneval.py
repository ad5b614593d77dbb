"""HumanEval and its relatives: complete a Python function."""

import re
from dataclasses import replace
from pathlib import Path

from pydantic import AliasChoices, Field

from ..reading import Row, read_rows
from ..suite import LoadedTask, validated
from . import evalplus
from .functions import GAP, SOLUTION, check_script, classes_in, packages_for
from .rows import Foreign, holds, make_task, rows_of, template

_SIGNS = {"task_id", "test"}


class Problem(Foreign, frozen=True):
    task_id: str = Field(validation_alias=AliasChoices("task_id", "name"))
    prompt: str
    entry_point: str
    canonical_solution: str | None = None
    test: str | None = None
    suffix: str | None = None
    language: str | None = None


def load(path: Path) -> list[LoadedTask] | None:
    if path.is_file() and holds(path, lambda row: "entry_point" in row and evalplus.has_inputs(row)):
        rows: list[Row] | None = read_rows(path, floats=True)
    else:
        rows = rows_of(path, lambda row: "entry_point" in row and "test_list" not in row and row.keys() & _SIGNS)
    return [_task(path, row) for row in rows] if rows else None


def _task(file: Path, row: Row) -> LoadedTask:
    problem = validated(Problem, row, file)
    body, suffix = problem.canonical_solution, problem.suffix or ""
    start = problem.prompt + GAP + suffix if suffix else problem.prompt
    solved = problem.prompt + (body or "") + suffix
    wording = template("infill.md" if suffix else "humaneval.md")
    keys = {
        "id": problem.task_id,
        "prompt": wording.format(entry_point=problem.entry_point, prompt=start.strip("\n"), gap=GAP),
        "workspace": {"files": {SOLUTION: start}},
        "solution": {"files": {SOLUTION: solved}} if body else (),
    }
    if cause := _problem(problem, evalplus.has_inputs(row.value)):
        return make_task(file, row, {**keys, "verify": "unchecked"}, cause)
    if evalplus.has_inputs(row.value):
        return make_task(file, row, keys | evalplus.grading(validated(evalplus.Inputs, row, file), solved))
    keys |= {"limits": {"verify_seconds": 10}}
    keys |= {"verify": {"python": _check(problem)}, "requirements": packages_for(problem.test or "")}
    hashed = template("humaneval-hashed.txt").format(helpers=_helpers(problem), **dict(problem))
    return replace(make_task(file, row, keys), hashed_as={"verify": ({"python": hashed},), "requirements": ()})


def _problem(problem: Problem, has_inputs: bool) -> str | None:
    if (problem.language or "python").lower() not in ("python", "python3", "py"):
        return f"its language is {problem.language}, and only Python problems are read"
    if not problem.entry_point.isidentifier():
        return f"its entry_point '{problem.entry_point[:60]}' is not the name of a Python function"
    if has_inputs:
        return None if problem.canonical_solution else "it has inputs, but no canonical_solution to give their results"
    if not re.search(r"^def check\b", problem.test or "", re.MULTILINE):
        return "its 'test' does not define the Python function check(); only Python problems are read"
    return None


def _helpers(problem: Problem) -> str:
    """Some tests call the prompt's other functions. They get the originals, which the solution cannot redefine."""
    return re.split(rf"(?m)^(?:@.*\n)*def {problem.entry_point}\b", problem.prompt)[0]


def _check(problem: Problem) -> str:
    name, classes = problem.entry_point, classes_in(problem.prompt, problem.canonical_solution, problem.suffix)
    return check_script(
        f"exec({_helpers(problem)!r})",
        f"{name} = _candidate = _solution_names({classes!r})[{name!r}]",
        f"exec({problem.test!r})",
        "check(_candidate)",
    )
