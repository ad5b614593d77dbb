"""Grading work on a task: what counts as the agent's, what it may not touch, and running the verifier."""

import os
import posixpath
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from ..core.errors import Violation
from ..sandbox.pythons import INTERPRETER
from ..sandbox.stage import Stage
from ..tasks import tree as trees
from ..tasks.model import Source, Task
from ..tasks.sources import overlay
from ..tasks.tree import Changes, Entry, Tree
from .base import Evidence, Verifier, VerifyContext, Work


@dataclass
class Grader:
    task: Task
    verifier: Verifier
    stage: Stage
    start: Tree
    """The workspace after setup."""
    seconds: float
    judge: Callable[[str], str] | None = None
    cores: threading.Semaphore | None = None
    """Held while grading, so that other trials' load cannot cause a timeout."""
    carried: Changes = field(default_factory=dict)
    """The part of any work that the agent did in earlier tasks of a chain."""

    @cached_property
    def checks(self) -> Changes:
        return overlay(self.task.checks, self.start)

    def work_of(self, sources: Iterable[Source], output: str = "") -> Work:
        return Work(overlay(sources, self.start), output)

    def evidence(self, work: Work) -> Evidence:
        files = trees.merge(trees.merge(self.start, work.changes), self.checks)
        original = trees.merge(self.start, self.checks)
        stage = self.stage
        context = VerifyContext(
            self.task, work, files, original, self.seconds, stage.open, self.judge, stage.open_image, self.checks
        )
        turn: AbstractContextManager[object] = self.cores or nullcontext()
        with turn:
            try:
                return self.verifier.verify(context)
            except Violation as error:
                return Evidence(tampering=f"During grading, {error}.")
            finally:
                self.stage.discard()

    def violation(self, work: Work) -> tuple[str, str] | None:
        """A reason to fail the work whatever the tests say, and its explanation."""
        changed = [path for path, entry in work.changes.items() if not _same_content(entry, self.start.get(path))]
        if touched := [path for path in changed if path in self.start and trees.matches(path, self.task.protected)]:
            return "tests-modified", f"Protected files were changed: {', '.join(touched[:20])}"
        own = own_part(self.start, self.carried, work.changes)[1]
        if self.task.mode != "agent" and (touched := [path for path in own if not trees.in_git(path)]):
            return "files-changed", f"No file may change in {self.task.mode} mode: {', '.join(touched[:20])}"
        return None


def own_part(start: Tree, carried: Changes, changes: Changes) -> tuple[Tree, Changes]:
    """What the agent found when its trial began, and what it changed of that."""
    if not carried:
        return start, changes
    found = trees.merge(start, carried)
    return found, trees.difference(found, trees.merge(start, changes))


def _same_content(entry: Entry | None, before: Entry | None) -> bool:
    return entry is not None and before is not None and entry._replace(mode=before.mode).same(before)


def taken_work(start: Tree, left: Tree, root: str | None, ignore: Iterable[str]) -> tuple[Changes, list[str]]:
    """What the agent changed, without its litter; and the links that were dropped from that.

    A link that leads out, or nowhere, could lead to a hidden test or an answer once those are laid beside it.
    Without a `root` all links stay: the agent had the whole container, and is graded in it.
    """
    left = {
        path: _relative_link(path, e, root) if e.kind == "link" and e != start.get(path) else e
        for path, e in left.items()
    }
    present = {".", *left, *(parent for path in left for parent in trees.parents(path))}
    changes, dropped = {}, []
    for path, entry in trees.difference(start, left).items():
        if path not in start and trees.matches(path, ignore):
            continue
        if (
            entry
            and entry.kind == "link"
            and root is not None
            and trees.resolve(left, path) not in present
            and not _to_toolchain(left, path)
        ):
            dropped.append(path)
            entry = None
        if entry or path in start:
            changes[path] = entry
    return changes, dropped


def _to_toolchain(files: Tree, path: str) -> bool:
    """As the links of a virtual environment do."""
    for _ in range(8):
        if (entry := files.get(path)) is None or entry.kind != "link":
            return False
        path = posixpath.join(posixpath.dirname(path), os.fsdecode(entry.data))
        if path.startswith(("/usr/", "/bin/", f"{os.path.dirname(INTERPRETER)}/")):
            return ".." not in path.split("/")
    return False


def _relative_link(path: str, link: Entry, root: str | None) -> Entry:
    top = f"{root}/".encode()
    if not root or not link.data.startswith(top):
        return link
    return link._replace(data=b"../" * path.count("/") + link.data.removeprefix(top))
