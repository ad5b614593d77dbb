"""Candidates for tasks, and trying them out through the pipeline that will later grade them."""

import itertools
import re
import textwrap
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ...bench import Bench, TaskSpec
from ...core.errors import TrialError
from ...core.storage import write_atomically
from ...core.text import Redactor, printable, shorten
from ...prepared import PreparedTask, prepare
from ...tasks.model import Task
from ...tasks.suite import LoadedTask, Suite, load_file
from ...verify.base import Evidence, Work
from ...verify.build import build_verifier
from ..generate.suite import as_yaml
from ..scan import Scan
from .ecosystems import Way
from .environments import Environments
from .progress import Progress
from .recipe import Recipe
from .repository import Repository

BUNDLE = "snapshots.bundle"
MAX_TEST_SECONDS = 900

_REMEDIES = {
    "which is not installed|this task needs": "Install that program, and put it on PATH.",
    "the install failed": "Edit `install` in the suite's recipe.yaml, or replace it with --requirement or --setup.",
    "No module named": "Add the package to `requirements` in the suite's recipe.yaml, or list all with --requirement.",
    r"(?i)environ|settings|variable|KeyError: '[A-Z_]+'": "If the tests need a variable, give --env=NAME=VALUE.",
    "": "--env, --setup, --requirement or --test-command may mend it, as may editing the suite's recipe.yaml.",
}
"""The first whose pattern is in the runner's words is given."""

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
    tests: Sequence[str] = ()
    """The files that grade it."""
    passing: frozenset[str] | None = None
    """The tests that have passed with its solution, if that has been tried."""

    def plus(self, **keys: Any) -> "Draft":
        return replace(self, keys={**self.keys, **keys})

    def write(self, folder: Path) -> Path:
        workspace = [{"git": f"../../{BUNDLE}", "rev": self.snapshot}, *self.keys.get("workspace", ())]
        keys = {**self.keys, "workspace": workspace}
        said = {key: keys[key] for key in Task.model_fields if keys.get(key)}
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in {**self.files, "task.yaml": as_yaml(said, unicode=True)}.items():
            write_atomically(folder / name, content)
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

    way: Way
    evidence: Evidence = field(default_factory=Evidence)
    seconds: float = 0

    @cached_property
    def passing(self) -> frozenset[str]:
        return passed(self.evidence)

    @property
    def failing(self) -> list[str]:
        return [key for key, result in self.evidence.results.items() if result.outcome in ("failed", "missing")]

    @property
    def is_good(self) -> bool:
        """Whether it is not worth looking for a better environment."""
        all_load = all(self.evidence.results[key].kind == "test" for key in self.failing)
        return all_load and len(self.passing) > 10 * len(self.failing)

    @property
    def problem(self) -> str | None:
        if not self.way.recipe.runner:
            return "no tests were found; for a runner with JUnit output, give --test-command"
        return None if self.passing else self.explained("none of the project's tests passes in the sandbox")

    def explained(self, what: str) -> str:
        words = first_failure(self.evidence)
        remedy = next(remedy for sign, remedy in _REMEDIES.items() if re.search(sign, words))
        return f"{what}:\n{textwrap.indent(words, '    ')}\n{remedy}"

    @property
    def patience(self) -> float:
        """When a run of some of them is taken to be endless."""
        return 20 + 4 * self.seconds


@dataclass
class Lab:
    """Shared by the threads. `suite.folder` is a scratch folder laid out like the output, where the repository's copy
    stands in for the bundle."""

    repository: Repository
    scan: Scan
    environments: Environments
    bench: Bench
    suite: Suite
    progress: Progress
    build_command: str | None = None
    cancel: threading.Event = field(default_factory=threading.Event)
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def load(self, draft: Draft, name: str) -> LoadedTask:
        return next(load_file(draft.write(self.suite.folder / "drafts" / name), self.suite))

    def prepared(self, draft: Draft, seconds: float | None = None) -> AbstractContextManager[PreparedTask]:
        self.progress.step("installing")
        probe = draft.plus(prompt="-", limits={"verify_seconds": seconds or self.health.patience})
        spec = TaskSpec(self.bench, self.suite, self.load(probe, f"probe-{next(self._numbers)}"))
        return prepare(spec, spec.site(self.cancel))

    def narrowed(self, prepared: PreparedTask, recipe: Recipe, tests: list[str]) -> PreparedTask:
        """The same workspace, graded by these test files alone."""
        task = Task.model_validate({"prompt": "-", "verify": recipe.keys(tests)["verify"]})
        return replace(prepared, verifier=build_verifier(task.verify, self.bench.registry))

    def run(self, prepared: PreparedTask, work: Work, step: str) -> Evidence:
        self.progress.step(step)
        return prepared.evidence(work)

    @cached_property
    def health(self) -> Health:
        """In the first environment that is good, or else in the best."""
        tried = []
        for way in self.environments.latest():
            tried.append(self._health_in(way) if way.recipe.runner else Health(way))
            if tried[-1].is_good:
                break
        return max(tried, key=lambda health: (len(health.passing), bool(health.evidence.results)))

    def _health_in(self, way: Way) -> Health:
        draft = Draft(way.recipe.keys(way.recipe.tests_among(self.scan.files)), self.repository.latest)
        try:
            with self.prepared(draft, MAX_TEST_SECONDS) as prepared:
                began, evidence = time.monotonic(), self.run(prepared, Work(), "running all tests")
                return Health(way, evidence, time.monotonic() - began)
        except TrialError as error:
            return Health(way, Evidence(log=str(error)))

    @property
    def recipe(self) -> Recipe:
        return self.health.way.recipe

    def refuse_copies(self, prepared: PreparedTask, way: Way, answer: Iterable[str]) -> None:
        """A test runner may depend on a release of the project itself, and that may hold these lines."""
        lines = [line for line in map(_bare, answer) if len(line) >= 12]
        if way.copies and lines:
            copies = _bare(prepared.snapshot.open(prepared.start).run(way.copies, max_output=16 << 20).stdout)
            prepared.snapshot.discard()
            if 2 * sum(line in copies for line in lines) > len(lines):
                raise Rejected("copy-in-workspace", "an installed release of the project holds the answer")

    @cached_property
    def texts(self) -> Mapping[str, str]:
        return {path: self.scan.text(path) for path, file in self.scan.files.items() if file.lines}

    def graded_by(self, tests: list[str], recipe: Recipe) -> dict[str, Any]:
        """The keys of a task with these tests, and time enough for them on a slower machine."""
        seconds = 120 * (1 + int(self.health.seconds / 24))
        return recipe.keys(tests) | {"limits": {"turns": 50, "seconds": 900, "verify_seconds": seconds}}


def _bare(code: str) -> str:
    """Without what a bundler or a formatter would change."""
    return re.sub(r"""\b(const|let|var|export)\b|[\s;'"`]""", "", code)


def passed(evidence: Evidence) -> frozenset[str]:
    return frozenset(key for key, result in evidence.results.items() if result.outcome == "passed")


def first_failure(evidence: Evidence) -> str:
    failed = (f"{key}: {each.message}" for key, each in evidence.results.items() if each.outcome == "failed")
    violation = evidence.violation and evidence.violation[1]
    words = next(failed, violation or evidence.tampering or evidence.log or "no test ran")
    if "(did not run)" in words and words.count("\n") < 2:  # The runner's report gave no cause.
        words += f"\n{evidence.log.strip()[-500:]}"
    return Redactor()(shorten(without_script(words).strip(), 1200))


def without_script(error: str) -> str:
    """A failed install quotes its script, which is long and can be read in the recipe."""
    return re.sub(r"(?s)`(# [^\n]*|set -e)\n.*?\n` (?=exited|did not finish)", "its script ", error)


def symptoms(evidence: Evidence, keys: Iterable[str], length: int = 200) -> list[tuple[str, str]]:
    """A few of the tests, each with the start of its error."""
    messages = {key: evidence.results[key].message for key in list(keys)[:5] if key in evidence.results}
    plain = {key: re.sub(r" at 0x[0-9a-f]+", "", printable(text)) for key, text in messages.items()}
    return [(key, " ".join(text.split())[:length]) for key, text in plain.items()]


def in_turn(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """One from each group, and round again until all are used up."""
    waiting = [iter(group) for group in groups]
    while waiting:
        if (item := next(group := waiting.pop(0), None)) is not None:
            waiting.append(group)
            yield item
