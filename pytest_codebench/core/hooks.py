"""The hooks through which built-ins and third parties add parts. Each returns a mapping of names to factories.

A factory may also be given as "module:object", which is imported when it is first used.
"""

from collections.abc import Callable, Mapping
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("pytest")

Factories = Mapping[str, Callable[..., Any] | str]


@hookspec
def pytest_codebench_agents() -> Factories:
    """`factory(settings: AgentSettings) -> Agent`, by the name given to `--agent`."""
    raise NotImplementedError


@hookspec
def pytest_codebench_verifiers() -> Factories:
    """`factory(argument) -> Verifier`, for a `verify` entry `NAME: argument` or the rule `NAME:argument`."""
    raise NotImplementedError


@hookspec
def pytest_codebench_sandboxes() -> Factories:
    """`factory() -> Sandbox`, by the name given to `--sandbox`."""
    raise NotImplementedError


@hookspec
def pytest_codebench_task_formats() -> Factories:
    """`importer(path: Path) -> list[Task] | None`, asked about each `--suite` path. None means another format."""
    raise NotImplementedError
