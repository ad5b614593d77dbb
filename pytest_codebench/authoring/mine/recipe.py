"""How a project is installed and its tests are run, and what the user says in place of that."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ...core.config import Many, Strict
from ...core.errors import UsageError
from ...tasks.model import Install, Service, Text, Variable
from ...tasks.reading import Row, read_rows
from ...tasks.suite import validated
from ..scan import Scan
from ..scan.files import role_of

RECIPE_FILE = "recipe.yaml"

_SCRIPT_TEST = r"(?!.*(fixture|helper|mock|support|[.-]d\.ts|\.tst\.)).*\.[cm]?[jt]sx?|.*\.(test|spec)\.[cm]?[jt]sx?"
_TEST_FILES = {
    "pytest": r"(.*/)?(test[^/]*|[^/]*_tests?)\.py",
    "go": r"(?!(.*/)?testdata/).*_test\.go",
    "rust": r".*\.rs(\.tests)?",
    **dict.fromkeys(("node", "jest", "junit"), _SCRIPT_TEST),
}
_ANY_TEST = r"(?i)(.*/)?(?!conftest\.py)[^/]*(test|spec)[^/]*"
_ENVIRONMENT = {"requirements", "install", "env", "setup", "services", "build"}


class Recipe(Strict, frozen=True):
    """recipe.yaml. All but the first three keys are a task's."""

    runner: Literal["pytest", "node", "jest", "junit", "go", "rust"] | None = None
    command: Many[str] = ()
    """For junit."""
    args: Many[str] = ()
    """For pytest."""
    requirements: Many[str] = ()
    install: Install | None = None
    env: dict[Variable, Text] = Field(default_factory=dict)
    setup: Many[str] = ()
    services: dict[str, Service] = Field(default_factory=dict)
    build: Many[str] = ()

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if (self.runner == "junit") != any("{junit}" in word for word in self.command):
            raise ValueError("the runner junit, and no other, takes a 'command' with {junit} for its report's path")
        if self.args and self.runner != "pytest":
            raise ValueError("only the runner pytest takes 'args'")
        return self

    def tests_among(self, paths: Iterable[str]) -> list[str]:
        """The files to give to the runner, without their helpers and data."""
        pattern = _TEST_FILES.get(self.runner or "", "(?!)")
        users_own = self.command and not self.command[0].startswith("node_modules/")
        # Any source file of Rust may hold tests.
        tests = (path for path in paths if role_of(path) == "test" or self.runner == "rust")
        return sorted(p for p in tests if re.fullmatch(pattern, p) or (users_own and re.fullmatch(_ANY_TEST, p)))

    def tests_of(self, scan: Scan, paths: Collection[str], among: Iterable[str] | None = None) -> list[str]:
        """The test files that depend on the paths. If one is reached in a way that the graph misses, all of them."""
        tests = self.tests_among(scan.files if among is None else among)
        if self.runner == "go":
            reached = [{each for each in tests if posixpath.dirname(each) == posixpath.dirname(p)} for p in paths]
        else:
            reached = [scan.affected([path]) for path in paths]
        if all(not found.isdisjoint(tests) and not any(p.endswith("conftest.py") for p in found) for found in reached):
            return [path for path in tests if any(path in found for found in reached)]
        return tests

    @property
    def environment(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=_ENVIRONMENT, exclude_defaults=True)

    def keys(self, tests: Sequence[str]) -> dict[str, Any]:
        """The keys of a task that these tests grade."""
        return {"verify": [self._check(list(tests))], **self.environment}

    def _check(self, tests: list[str]) -> str | dict[str | None, Any]:
        if self.command:
            command = [part for word in self.command for part in (tests if word == "{tests}" else [word])]
            return {"junit": {"command": command}}
        if self.args:
            return {"pytest": {"paths": tests, "args": list(self.args)}}
        if self.runner == "go":
            return {"go": sorted({posixpath.dirname(path) or "." for path in tests})}
        return "rust" if self.runner == "rust" else {self.runner: tests}

    def edits_of(self, detected: "Recipe") -> dict[str, Any]:
        """The keys in which it differs. Of `env`, the variables that do; None stands for a removed one."""
        edits = {key: value for key, value in self if value != getattr(detected, key)}
        if "env" in edits:
            names = (name for name in {**detected.env, **self.env} if self.env.get(name) != detected.env.get(name))
            edits["env"] = {name: self.env.get(name) for name in names}
        if edits.keys() & {"runner", "command", "args"}:  # These make sense only together.
            edits |= {"runner": self.runner, "command": self.command, "args": self.args}
        return edits

    def edited(self, edits: Mapping[str, Any]) -> "Recipe":
        env = {name: value for name, value in {**self.env, **edits.get("env", {})}.items() if value is not None}
        return self.model_copy(update={**edits, "env": env})


def read_recipe(file: Path) -> Recipe:
    rows = read_rows(file)
    return validated(Recipe, rows[0] if rows else Row({}, 1), file)


@dataclass(frozen=True)
class Overrides:
    """The options that replace what would be detected. An empty value replaces it with nothing."""

    test_command: str | None = None
    requirements: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def over(self, edits: Mapping[str, Any], ecosystem: str) -> dict[str, Any]:
        """The edits of recipe.yaml, with these laid over them."""
        edits = {**edits, "env": {**edits.get("env", {}), **self.env}}
        if self.test_command is not None:
            edits |= {"runner": "junit", "command": _command(self.test_command), "args": ()}
        if self.requirements:
            edits["requirements"] = tuple(filter(None, self.requirements))
        if self.setup:
            edits["setup"] = tuple(filter(None, self.setup))
        if (self.requirements and ecosystem == "Python") or (self.setup and ecosystem == "Node"):
            edits |= {"install": None, "build": ()}
        return edits


def _command(text: str) -> tuple[str, ...]:
    with suppress(ValueError):
        if "{junit}" in text:
            return tuple(shlex.split(text))
    raise UsageError("--test-command must have {junit} where the report's path goes, and matching quotes")
