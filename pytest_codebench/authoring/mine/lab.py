"""Candidates for tasks, and trying them out through the pipeline that will later grade them."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import jinja2
import yaml

from ...bench import Bench, TaskSpec
from ...core.errors import TrialError
from ...core.text import Redactor, printable, shorten
from ...prepared import PreparedTask, prepare
from ...tasks.model import Task
from ...tasks.suite import LoadedTask, Suite, load_file
from ...verify.base import Evidence, Work
from ..generate.suite import as_yaml
from ..scan import Scan
from .project import Project
from .repository import Repository

BUNDLE = "snapshots.bundle"
MAX_TEST_SECONDS = 900

T = TypeVar("T")


class Rejected(Exception):
    """Why a candidate makes no sound task: a word to count by, and the particulars."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True)
class Draft:
    """A task's folder, before it is written."""

    keys: Mapping[str, Any]
    snapshot: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Beside task.yaml."""

    def plus(self, **keys: Any) -> "Draft":
        return replace(self, keys={**self.keys, **keys})

    def write(self, folder: Path) -> Path:
        workspace = [{"git": f"../../{BUNDLE}", "rev": self.snapshot}, *self.keys.get("workspace", ())]
        keys = {**self.keys, "workspace": workspace}
        said = {key: keys[key] for key in Task.model_fields if keys.get(key)}
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {**self.files, "task.yaml": as_yaml(said, unicode=True)}.items():
            (folder / name).write_bytes(content)
        return folder / "task.yaml"


@dataclass(frozen=True)
class Candidate:
    id: str
    """The same in every run, so that none is tried twice."""
    make: Callable[[], Draft]
    """Raises Rejected."""


@dataclass(frozen=True)
class Health:
    """The project's tests on its latest files."""

    passing: frozenset[str]
    seconds: float
    problem: str | None = None

    @property
    def patience(self) -> float:
        """When a run of some of them is taken to be endless."""
        return 10 + 3 * self.seconds


@dataclass
class Lab:
    """Shared by the threads. `suite.folder` is a scratch folder laid out like the output, where the repository's copy
    stands in for the bundle."""

    repository: Repository
    scan: Scan
    project: Project
    bench: Bench
    suite: Suite
    cancel: threading.Event

    def load(self, draft: Draft, name: str) -> LoadedTask:
        return next(load_file(draft.write(self.suite.folder / "drafts" / name), self.suite))

    def prepared(self, draft: Draft, seconds: float) -> AbstractContextManager[PreparedTask]:
        loaded = self.load(draft.plus(prompt="-", limits={"verify_seconds": seconds}), f"probe-{threading.get_ident()}")
        spec = TaskSpec(self.bench, self.suite, loaded)
        return prepare(spec, spec.site(self.cancel))

    @cached_property
    def health(self) -> Health:
        if not self.project.runner:
            return Health(frozenset(), 0, "no tests were found; for a runner with JUnit output, give --test-command")
        draft = Draft(self.project.keys(self.project.tests_among(self.scan.files)), self.repository.latest)
        try:
            with self.prepared(draft, MAX_TEST_SECONDS) as task:
                began, evidence = time.monotonic(), task.evidence(Work())
        except TrialError as error:
            began, evidence = time.monotonic(), Evidence(log=str(error))
        hint = "none of the project's tests passes in the sandbox; --requirement, --setup or --test-command may help"
        problem = None if passed(evidence) else f"{hint}:\n{first_failure(evidence)}"
        return Health(passed(evidence), time.monotonic() - began, problem)

    @cached_property
    def texts(self) -> Mapping[str, str]:
        return {path: self.scan.text(path) for path, file in self.scan.files.items() if file.lines}

    def graded_by(self, tests: list[str]) -> dict[str, Any]:
        """The keys of a task with these tests, and time enough for them on a slower machine."""
        seconds = 120 * (1 + int(self.health.seconds / 24))
        return self.project.keys(tests) | {"limits": {"turns": 50, "seconds": 900, "verify_seconds": seconds}}


def passed(evidence: Evidence) -> frozenset[str]:
    return frozenset(key for key, result in evidence.results.items() if result.outcome == "passed")


def first_failure(evidence: Evidence) -> str:
    failed = (f"{key}: {each.message}" for key, each in evidence.results.items() if each.outcome == "failed")
    violation = evidence.violation and evidence.violation[1]
    return Redactor()(shorten(next(failed, violation or evidence.tampering or evidence.log or "no test ran"), 600))


def symptoms(evidence: Evidence, keys: Iterable[str]) -> list[tuple[str, str]]:
    """A few of the tests, each with the start of its error."""
    messages = {key: evidence.results[key].message for key in list(keys)[:5] if key in evidence.results}
    plain = {key: re.sub(r" at 0x[0-9a-f]+", "", printable(text)) for key, text in messages.items()}
    return [(key, " ".join(text.split())[:200]) for key, text in plain.items()]


def in_turn(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """One from each group, and round again until all are used up."""
    waiting = [iter(group) for group in groups]
    while waiting:
        if (item := next(group := waiting.pop(0), None)) is not None:
            waiting.append(group)
            yield item


@cache
def _templates() -> dict[str, jinja2.Template]:
    texts = yaml.safe_load(Path(__file__).with_name("templates").joinpath("texts.yaml").read_text("utf-8"))
    jinja = jinja2.Environment(trim_blocks=True, undefined=jinja2.StrictUndefined)
    jinja.loader = jinja2.DictLoader(texts)
    return {name: jinja.get_template(name) for name in texts}


def render(template: str, /, **values: Any) -> str:
    return _templates()[template].render(values).strip() + "\n"
