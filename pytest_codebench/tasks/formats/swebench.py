"""SWE-bench rows: an issue at a commit of a repository, and the tests that its fix turns from failing to passing."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from ...core.config import Many, Strict, explain, find_config, load_config
from ...core.errors import FileError
from ..model import Source
from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task, rows_of, template

IMAGE_PYTHON = "/opt/miniconda3/envs/testbed/bin/python"


def _unpacked(value: Any) -> Any:
    """The published data has these lists as JSON inside a string."""
    return json.loads(value) if isinstance(value, str) and value.lstrip().startswith("[") else value or ()


Ids = Annotated[Many[str], BeforeValidator(_unpacked)]


class Instance(Foreign, frozen=True):
    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str
    patch: str | None = None
    test_patch: str
    fail_to_pass: Ids = Field(alias="FAIL_TO_PASS")
    pass_to_pass: Ids = Field(alias="PASS_TO_PASS")
    image: str | None = None


class Repository(Strict, frozen=True):
    """A `[repos."owner/name"]` table of codebench.toml."""

    git: str
    setup: Many[str] = ()
    requirements: Many[str] = ()
    requires: Many[str] = ()


def load(path: Path) -> list[LoadedTask] | None:
    if not (rows := rows_of(path, lambda row: "instance_id" in row and row.keys() & {"base_commit", "FAIL_TO_PASS"})):
        return None
    repositories = _repositories(find_config(Path.cwd()))
    return [_task(path, row, repositories) for row in rows]


def _repositories(config: Path | None) -> dict[str, Repository]:
    found = {}
    for name, table in load_config(config).repos.items():
        assert config
        try:
            repository = Repository.model_validate(table)
            source = Source.model_validate({"git": repository.git, "rev": "HEAD"}, context={"folder": config.parent})
        except ValidationError as error:
            raise FileError(config, None, f'[repos."{name}"]: {explain(error, Repository)[1]}') from None
        found[name] = repository.model_copy(update={"git": source.git})
    return found


def _task(file: Path, row: Row, repositories: dict[str, Repository]) -> LoadedTask:
    instance = validated(Instance, row, file)
    repository, run = repositories.get(instance.repo), _run(instance)
    python = "" if repository else f"\nThe project's Python is {IMAGE_PYTHON}."
    keys = {
        "id": instance.instance_id,
        "prompt": template("swebench.md").format(repo=instance.repo, python=python, issue=instance.problem_statement),
        "kind": "bugfix",
        "tags": [instance.repo.rpartition("/")[2]],
        "checks": {"diff": instance.test_patch},
        "solution": {"diff": instance.patch} if instance.patch else (),
        "verify": {"swebench": run} if run else "unchecked",
        "target_tests": instance.fail_to_pass,
        # In the user's own environment the reference is run first, so that a missing package is no agent's failure.
        "expected_tests": run["tests"] if run and not (repository and instance.patch) else None,
        "limits": {"turns": 100, "seconds": 1800, "verify_seconds": 1800},
        **_place(instance, repository),
    }
    if not instance.problem_statement.strip():
        return make_task(file, row, keys, "its problem_statement is empty")
    problem = "FAIL_TO_PASS names no test of pytest, Django or SymPy, and only those runners are supported"
    return make_task(file, row, keys, None if run else problem)


def _place(instance: Instance, repository: Repository | None) -> dict[str, Any]:
    if repository:
        workspace = {"git": repository.git, "rev": instance.base_commit}
        return {**repository.model_dump(), "workspace": workspace, "git": True}
    official = f"swebench/sweb.eval.x86_64.{instance.instance_id.replace('__', '_1776_').lower()}:latest"
    return {"image": instance.image or official, "workdir": "/testbed"}


def _run(instance: Instance) -> dict[str, Any] | None:
    """Which runner the ids come from, and the files to give it."""
    tests = list(dict.fromkeys((*instance.fail_to_pass, *instance.pass_to_pass)))
    patched = re.findall(r"^\+\+\+ b/(.+\.py)\s*$", instance.test_patch, re.MULTILINE)
    if any(".py::" in test for test in instance.fail_to_pass):
        tests = [test for test in tests if "::" in test]  # The lists were scraped from logs, and hold debris.
        return {"runner": "pytest", "files": sorted({test.partition("::")[0] for test in tests}), "tests": tests}
    if not instance.fail_to_pass:
        return None
    if modules := set(re.findall(r"^test\w* \(([\w.]+?)\.[A-Z]\w*(?:\.\w+)?\)$", "\n".join(tests), re.MULTILINE)):
        named = {f"tests/{module.replace('.', '/')}.py" for module in modules}
        return {"runner": "django", "files": patched or sorted(named), "tests": tests}
    if patched and all(re.fullmatch(r"test_\w+", test) for test in tests):
        return {"runner": "functions", "files": patched, "tests": tests}
    return None
