"""What a verifier sees, and the evidence that it returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from ..core.record import Finding, Stop
from ..environment.workspace import Workspace
from ..tasks import tree as trees
from ..tasks.model import Task
from ..tasks.tree import Changes, Tree

Outcome = Literal["passed", "failed", "skipped", "missing"]

_BEST_FIRST = ("passed", "skipped", "missing", "failed")


class Result(BaseModel, frozen=True):
    """What became of one test or rule."""

    outcome: Outcome
    message: str = ""
    """Why not. With --rounds the agent reads this, so it holds the error but none of the test's source."""
    kind: Literal["test", "check", "rule", "output", "static", "placeholder"] = "test"
    """A `test` is found by running a test runner. The others' ids are fixed by the task: a `check` is one program that
    must succeed, a `rule` is about files, and `output` about the agent's reply or events. `static` can fail a task but
    never pass one. A `placeholder` stands for tests of a file that did not load; its id starts with that file's part
    of theirs, up to the first `::`."""
    optional: Literal["xfail", "doctest"] | None = None
    """Why a test that passes with the reference may still not be asked of other work."""


class Evidence(BaseModel, frozen=True):
    results: dict[str, Result] = {}
    """By test id. Ids are opaque, and include the file."""
    timed_out: bool = False
    tampering: str | None = None
    """Set when the run cannot be believed, for instance because a check that must fail passed."""
    log: str = ""
    descriptive: dict[str, float] = {}
    """Scores from 0 to 1 that are shown but never decide the verdict."""
    violation: tuple[str, str] | None = None
    """A reason and its explanation, if the work could not be graded to the end. Set by us, not by verifiers."""
    failure: str | None = None
    """Why the run failed as a whole, where no test says so: a coverage gate, say, or a failing exit handler."""
    put_back: tuple[str, ...] = ()
    """The agent's paths that were removed or restored. Set by us."""
    seen: tuple[Finding, ...] = ()
    """What the runner saw the work do that could make a pass doubtful."""

    @classmethod
    def of(cls, results: Iterable[tuple[str, Result]], **fields: Any) -> "Evidence":
        """Among results with one id, the worst counts."""
        worst: dict[str, Result] = {}
        for key, result in results:
            if key not in worst or _BEST_FIRST.index(result.outcome) > _BEST_FIRST.index(worst[key].outcome):
                worst[key] = result
        return cls(results=worst, **fields)

    def complaints(self) -> str:
        """All that was said about a failure. Empty if there was none."""
        failed = [each.message for each in self.results.values() if each.outcome == "failed" and each.kind != "output"]
        failed += filter(None, (self.failure, self.violation and self.violation[1]))
        return "\n".join([*failed, self.log]) if failed else ""

    @classmethod
    def combined(cls, parts: Iterable["Evidence"]) -> "Evidence":
        if len(parts := list(parts)) == 1:
            return parts[0]
        return cls.of(
            (item for part in parts for item in part.results.items()),
            timed_out=any(part.timed_out for part in parts),
            tampering=next((part.tampering for part in parts if part.tampering), None),
            failure=next((part.failure for part in parts if part.failure), None),
            seen=tuple(finding for part in parts for finding in part.seen),
            log="\n".join(part.log for part in parts if part.log),
            descriptive={name: value for part in parts for name, value in part.descriptive.items()},
        )


@dataclass(frozen=True)
class Work:
    """All that an agent left: enough to grade it again."""

    changes: Changes = field(default_factory=dict)
    output: str = ""
    stop: Stop = "done"
    events: tuple[Mapping[str, Any], ...] = ()
    tools: tuple[str, ...] = ()
    violation: tuple[str, str] | None = None
    """A reason and its explanation, if it fails without being graded."""


@dataclass(frozen=True)
class VerifyContext:
    task: Task
    work: Work
    files: Tree
    """The workspace as the agent left it, with the task's checks laid over it."""
    original: Tree
    """The untouched workspace, with the checks laid over it."""
    seconds: float
    """The deadline for one verifier."""
    open: Callable[[Tree], Workspace]
    """Makes a fresh workspace with the given files, in the sandbox. It closes the one before.

    The task's `build` has run in it and its `services` are ready, unless the files are `original` itself."""
    judge: Callable[[str], str] | None = None
    """Puts a question to the model given with --judge."""
    open_image: Callable[..., Workspace] | None = None
    """Starts another container from an image, with any task keys that differ. The workspace from `open` stays."""
    checks: Changes = field(default_factory=dict)
    """The files that the agent never saw."""
    reference: Changes | None = None
    """What the task's own solution changes, if that is known."""
    put_back: set[str] = field(default_factory=set)
    """Gets each path of the agent's that a verifier removes or restores."""

    @property
    def output(self) -> str:
        return self.work.output

    @cached_property
    def changed(self) -> list[str]:
        """The paths at which `files` differ from `original`."""
        return list(trees.difference(self.original, self.files))

    @cached_property
    def workspace(self) -> Workspace:
        """A fresh copy of `files`."""
        return self.open(self.files)


class Verifier(Protocol):
    """One object serves many trials and threads. Raise TrialError only for what the agent's work cannot have caused.

    It may also have `requires`, the programs that must exist before an agent starts, such as `("node>=20",)`;
    and `warm_up`, shell commands that fill a toolchain's cache in HOME. They run as a part of the task's install.
    """

    def verify(self, context: VerifyContext) -> Evidence: ...
