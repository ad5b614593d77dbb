"""HumanEval: complete a Python function."""

import re
from pathlib import Path

from pydantic import Field

from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task, rows_of, template

SOLUTION = "solution.py"


class Problem(Foreign, frozen=True):
    task_id: str
    prompt: str
    entry_point: str = Field(pattern=r"^[^\W\d]\w*$")
    canonical_solution: str | None = None
    test: str


def load(path: Path) -> list[LoadedTask] | None:
    rows = rows_of(path, lambda row: "entry_point" in row and ("task_id" in row or "test" in row))
    return [_task(path, row) for row in rows] if rows else None


def _task(file: Path, row: Row) -> LoadedTask:
    problem = validated(Problem, row, file)
    body = problem.canonical_solution
    keys = {
        "id": problem.task_id,
        "prompt": template("humaneval.md").format(entry_point=problem.entry_point, prompt=problem.prompt.strip("\n")),
        "workspace": {"files": {SOLUTION: problem.prompt}},
        "solution": {"files": {SOLUTION: problem.prompt + body}} if body else (),
        "verify": {"python": _check(problem)},
        "limits": {"verify_seconds": 10},
    }
    defined = re.search(r"^def check\b", problem.test, re.MULTILINE)
    return make_task(file, row, keys, None if defined else "its 'test' does not define the Python function check()")


def _check(problem: Problem) -> str:
    """Some tests call the prompt's other functions. They get the originals, which the solution cannot redefine."""
    helpers = re.split(rf"(?m)^(?:@.*\n)*def {problem.entry_point}\b", problem.prompt)[0]
    return template("humaneval-check.txt").format(helpers=helpers, entry_point=problem.entry_point, test=problem.test)
