"""SWE-bench rows: an issue at a commit of a repository, and the tests that its fix turns from failing to passing."""

import ast
import json
import posixpath
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, ValidationError

from ...core.config import Many, Strict, explain, find_config, load_config
from ...core.errors import FileError
from ..model import Source
from ..reading import Row
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task, rows_of, template

IMAGE_PYTHON = "/opt/miniconda3/envs/testbed/bin/python"

_USE_JEST = ("facebook/docusaurus", "immutable-js/immutable-js")
"""No field of a row says which runner its JavaScript needs."""
_NO_RUNNER = (
    "FAIL_TO_PASS names no test of pytest, Django, SymPy, Go, Cargo or Jest. "
    "The other runners of SWE-bench Multilingual are not supported"
)


def _unpacked(value: Any) -> Any:
    """The published data has these lists as JSON inside a string, and its copies as Python prints them."""
    if not (isinstance(value, str) and value.lstrip().startswith("[")):
        return value or ()
    try:
        return json.loads(value)
    except ValueError:
        try:
            return ast.literal_eval(value.strip())
        except (SyntaxError, TypeError, MemoryError, RecursionError):
            raise ValueError("expected a list of test ids") from None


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
    own_image: str | None = Field(None, validation_alias=AliasChoices("docker_image", "image_name"))
    """As SWE-rebench and others name it. Their Python is not where SWE-bench's is."""
    install_config: dict[str, Any] | str | None = None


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
    repository, run = repositories.get(instance.repo), _run(instance, instance.repo in repositories)
    is_python = not run or run["runner"] in ("pytest", "django", "functions")
    python = "" if repository or instance.own_image or not is_python else f"\nThe project's Python is {IMAGE_PYTHON}."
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
    return make_task(file, row, keys, _other_command(instance, run) if run else _NO_RUNNER)


def _other_command(instance: Instance, run: dict[str, Any]) -> str | None:
    """A row's own test command is not run, so it must be one that our runner stands for."""
    config = instance.install_config
    command = str(config.get("test_cmd") or "") if isinstance(config, dict) else ""
    if command and run["runner"] == "pytest" and not re.match(r"(python3? -m )?py\.?test\b", command):
        return f"its install_config.test_cmd is `{command[:100]}`, and only plain pytest is run"
    return None


def _place(instance: Instance, repository: Repository | None) -> dict[str, Any]:
    if repository:
        workspace = {"git": repository.git, "rev": instance.base_commit}
        return {**repository.model_dump(), "workspace": workspace, "git": True}
    official = f"swebench/sweb.eval.x86_64.{instance.instance_id.replace('__', '_1776_').lower()}:latest"
    return {"image": instance.image or instance.own_image or official, "workdir": "/testbed"}


def _run(instance: Instance, is_mapped: bool) -> dict[str, Any] | None:
    """Which runner the ids come from, and the files to give it."""
    tests = list(dict.fromkeys((*instance.fail_to_pass, *instance.pass_to_pass)))
    touched = re.findall(r"^\+\+\+ b/(.*\S)\s*$", instance.test_patch, re.MULTILINE)
    patched = [path for path in touched if path.endswith(".py")]
    if any(".py::" in test for test in instance.fail_to_pass):
        tests = [test for test in tests if "::" in test]  # The lists were scraped from logs, and hold debris.
        return {"runner": "pytest", "files": sorted({test.partition("::")[0] for test in tests}), "tests": tests}
    if not instance.fail_to_pass:
        return None
    if modules := set(re.findall(r"^test\w* \(([\w.]+?)\.[A-Z]\w*(?:\.\w+)?\)$", "\n".join(tests), re.MULTILINE)):
        named = {f"tests/{module.replace('.', '/')}.py" for module in modules}
        return {"runner": "django", "files": patched or sorted(named), "tests": tests}
    if patched and instance.repo == "django/django":  # Its runner prints a test's docstring in place of its id.
        return {"runner": "django", "files": patched, "tests": tests}
    if patched and all(re.fullmatch(r"test_\w+", test) for test in tests):
        return {"runner": "functions", "files": patched, "tests": tests}
    if packages := sorted({posixpath.dirname(path) or "." for path in touched if path.endswith("_test.go")}):
        return {"runner": "go", "files": packages, "tests": tests}
    if sources := [path for path in touched if path.endswith(".rs")]:
        return {"runner": "rust", "files": sources, "tests": tests}
    scripts = [path for path in touched if re.search(r"([./](test|spec)|__tests__/.*)\.[cm]?[jt]sx?$", path)]
    if scripts and (is_mapped or instance.repo in _USE_JEST):
        return {"runner": "jest", "files": scripts, "tests": tests}
    return None
