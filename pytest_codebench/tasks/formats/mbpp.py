"""MBPP: write a Python function from a sentence and an example."""

import re
from pathlib import Path

from pydantic import AliasChoices, Field

from ...core.config import Many
from ..reading import Row
from ..suite import LoadedTask, validated
from .functions import SOLUTION, check_script, classes_in, packages_for
from .rows import Foreign, make_task, rows_of, template


class Problem(Foreign, frozen=True):
    task_id: str
    text: str = Field(validation_alias=AliasChoices("text", "prompt"))
    code: str | None = Field(None, validation_alias=AliasChoices("code", "canonical_solution"))
    test_list: Many[str] = Field(min_length=1)
    test_imports: Many[str] = ()
    test_setup_code: str | None = None
    test: str | None = None
    """EvalPlus's further tests, in its copy on Hugging Face."""


def load(path: Path) -> list[LoadedTask] | None:
    rows = rows_of(path, lambda row: "test_list" in row)
    return [_task(path, row) for row in rows] if rows else None


def _task(file: Path, row: Row) -> LoadedTask:
    problem = validated(Problem, row, file)
    setup = (problem.test_setup_code or "").replace("\r\n", "\n")
    example = "\n".join(filter(None, (*problem.test_imports, setup.strip(), problem.test_list[0])))
    tests = "\n".join([setup, *problem.test_list, problem.test or ""])
    keys = {
        "id": problem.task_id,
        "prompt": template("mbpp.md").format(text=problem.text.strip(), example=example),
        "workspace": {"files": {SOLUTION: ""}},
        "solution": {"files": {SOLUTION: problem.code}} if problem.code else (),
        "verify": {"python": _check(problem, tests)},
        "requirements": packages_for(tests),
        "limits": {"verify_seconds": 60 if problem.test else 15},
    }
    return make_task(file, row, keys)


def _check(problem: Problem, tests: str) -> str:
    """The solution's function may have a built-in's name, such as `sum`, where the reference's has."""
    defined = re.findall(r"(?m)^def +(\w+)", problem.code or "")
    tested = [name for name in dict.fromkeys(defined) if re.search(rf"\b{name}\s*\(", tests)]
    return check_script(
        *problem.test_imports,
        f"_names = _solution_names({classes_in(problem.code)!r})",
        *(f"{name} = _names[{name!r}]" for name in tested),
        f"exec({tests!r})",
    )
