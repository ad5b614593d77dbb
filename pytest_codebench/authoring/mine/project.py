"""How a project's tests are run, and what must be installed first."""

import ast
import configparser
import re
import shlex
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...core.errors import FileError, UsageError
from ..scan import Scan
from ..scan.files import role_of
from ..scan.resolve import json_object, package_name

_PYTHON_TEST = re.compile(r"(.*/)?(test[^/]*|[^/]*_tests?)\.py")
_SCRIPT_TEST = re.compile(r"(?!.*(fixture|helper|mock|support|[.-]d\.ts|\.tst\.)).*\.[cm]?[jt]sx?|.*\.(test|spec)\.\w+")
_JUNIT_RUNNERS = {
    "vitest": "node_modules/.bin/vitest run --reporter=junit --outputFile={junit} {tests}",
    "mocha": "node_modules/.bin/mocha --exit --reporter=xunit --reporter-option=output={junit} {tests}",
}
_TEST_GROUPS = ("test", "tests", "testing")


@dataclass(frozen=True)
class Overrides:
    """What the user says in place of what would be detected."""

    test_command: str | None = None
    build_command: str | None = None
    requirements: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()


@dataclass(frozen=True)
class Project:
    runner: str | None
    """The verifier's name. None if no tests were found."""
    command: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    build: str | None = None

    def tests_among(self, paths: Iterable[str]) -> list[str]:
        """The files to give to the runner, without their helpers and data."""
        return sorted(path for path in paths if role_of(path) == "test" and self._runs(path))

    def _runs(self, path: str) -> bool:
        pattern = _PYTHON_TEST if self.runner == "pytest" else _SCRIPT_TEST
        if pattern.fullmatch(path):
            return True
        any_language = self.runner == "junit" and not self.command[0].startswith("node_modules/")
        name = path.rpartition("/")[2].lower()
        return any_language and ("test" in name or "spec" in name) and name != "conftest.py"

    def tests_of(self, scan: Scan, paths: Collection[str]) -> list[str]:
        """The test files that depend on the paths. If one is reached in a way that the graph misses, all of them."""
        tests = self.tests_among(scan.files)
        reached = [scan.affected([path]) for path in paths]
        if all(not found.isdisjoint(tests) and not any(p.endswith("conftest.py") for p in found) for found in reached):
            return [path for path in tests if any(path in found for found in reached)]
        return tests

    @property
    def environment(self) -> dict[str, Any]:
        return {"requirements": list(self.requirements), "setup": list(self.setup)}

    def keys(self, tests: Sequence[str]) -> dict[str, Any]:
        """The keys of a task that these tests grade."""
        command = [part for word in self.command for part in (tests if word == "{tests}" else [word])]
        return {"verify": [{self.runner: {"command": command} if command else list(tests)}], **self.environment}


def detect(scan: Scan, given: Overrides) -> Project:
    python, node = (len(Project(runner).tests_among(scan.files)) for runner in ("pytest", "node"))
    if "package.json" in scan.files and node > python:
        project = _node_project(scan)
    else:
        project = Project("pytest", requirements=given.requirements or _requirements(scan)) if python else Project(None)
    if given.test_command is not None:
        project = replace(project, runner="junit", command=_command(given.test_command))
    requirements, setup = given.requirements or project.requirements, given.setup or project.setup
    # An empty value replaces what was detected with nothing.
    return Project(project.runner, project.command, _filled(requirements), _filled(setup), given.build_command)


def _filled(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, values))


def _command(text: str) -> tuple[str, ...]:
    with suppress(ValueError):
        if "{junit}" in text:
            return tuple(shlex.split(text))
    raise UsageError("--test-command must have {junit} where the report's path goes, and matching quotes")


def _node_project(scan: Scan) -> Project:
    manifest = json_object(scan.text("package.json"))
    development = listed if isinstance(listed := manifest.get("devDependencies"), dict) else {}
    runner = next((name for name in ("jest", *_JUNIT_RUNNERS) if name in development), "node")
    install = "npm ci" if "package-lock.json" in scan.files else "npm install --no-package-lock"
    install += " --no-audit --no-fund"
    if runner in _JUNIT_RUNNERS:
        return Project("junit", _command(_JUNIT_RUNNERS[runner]), setup=(install,))
    # Every trial runs the setup, so linters and the like are installed only along with something that is needed.
    code = [scan.files[path] for path in scan.files if path.endswith("js") and role_of(path) in ("source", "test")]
    if runner == "jest" or any(package_name(name) in development for file in code for name in file.facts.imports):
        return Project(runner, setup=(install,))
    return Project(runner, setup=(f"{install} --omit=dev",) if manifest.get("dependencies") else ())


def _name(requirement: str) -> str:
    try:
        return canonicalize_name(Requirement(requirement).name)
    except InvalidRequirement:  # Older projects have lines that pip once took, such as `pytest>=3.*`.
        return canonicalize_name(re.split(r"[^\w.-]", requirement.strip())[0])


def _requirements(scan: Scan) -> tuple[str, ...]:
    """What the project and its tests need. Of a general `dev` list, only what is imported or extends pytest."""
    own, groups = _name(scan.name), [*_in_setup_files(scan), *_in_text_files(scan)]
    try:
        config = tomllib.loads(scan.text("pyproject.toml"))
        own, groups = _name(config.get("project", {}).get("name", own)), [*_in_pyproject(config), *groups]
    except (ValueError, AttributeError, TypeError) as error:
        raise FileError("pyproject.toml", None, f"{error}; mend it, or give --requirement") from None
    code = scan.having("source") + scan.having("test")
    imported = {_name(re.split("[.:]", name)[0]) for file in code for name in file.facts.imports}
    wanted = [
        line
        for group, listed in groups
        for line in _lines(listed)
        if (name := _name(line)) not in (own, "pytest")
        if group in ("", *_TEST_GROUPS) or (group == "dev" and (name in imported or name.startswith("pytest-")))
    ]
    # A task without requirements can import our own environment, where a copy of the project would be the answer.
    if not wanted and any(canonicalize_name(package.name or "") == own for package in metadata.distributions()):
        return ("pytest",)
    return tuple(dict.fromkeys(wanted))


def _lines(listed: Any) -> list[str]:
    """The requirements in a text or a collection, without comments, options and references to other files."""
    text = "\n".join(map(str, listed)) if isinstance(listed, list | tuple | dict) else str(listed or "")
    lines = (re.split(r"(?:^|\s)#|\s--|\\$", line)[0].strip() for line in text.splitlines())
    return [line for line in lines if re.match(r"git\+|\w[\w.-]*\s*($|[\[<>=!~;@(])", line)]


def _in_pyproject(config: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    project, poetry = config.get("project", {}), config.get("tool", {}).get("poetry", {})
    yield "", project.get("dependencies", ())
    yield from project.get("optional-dependencies", {}).items()
    yield from config.get("dependency-groups", {}).items()
    yield "", sorted(poetry.get("dependencies", {}).keys() - {"python"})
    yield from ((name, group.get("dependencies", ())) for name, group in poetry.get("group", {}).items())


def _in_setup_files(scan: Scan) -> Iterator[tuple[str, Any]]:
    config = configparser.RawConfigParser()
    with suppress(configparser.Error):
        config.read_string(scan.text("setup.cfg"))
        yield "", config.get("options", "install_requires", fallback="")
        yield from config.items("options.extras_require")
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(scan.text("setup.py"))):
            if isinstance(node, ast.keyword) and node.arg in ("install_requires", "tests_require", "extras_require"):
                with suppress(ValueError):  # It is computed, and setup.py is never run.
                    value = ast.literal_eval(node.value)
                    yield from value.items() if isinstance(value, dict) else [("", value)]


def _in_text_files(scan: Scan) -> Iterator[tuple[str, Any]]:
    for path in scan.files:
        if found := re.fullmatch(r"(?:(\w+)[-_/])?requirements(?:[-_/](\w+))?\.txt", path):
            yield found[1] or found[2] or "", scan.text(path)
