"""Trying candidates in parallel, and keeping those that prove sound."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from ...bench import Bench, Settings
from ...core.errors import FileError, TrialError, UsageError
from ...core.storage import scratch_folder
from ...core.text import Redactor, digest, shorten
from ...tasks.suite import Suite
from ..scan import scan
from ..scan.files import is_url, name_of, need_extra
from ..validate import Proof, prove
from . import history, mutation, questions
from .lab import BUNDLE, Candidate, Draft, Lab, Rejected
from .output import Attempt, Output, claimed
from .project import Overrides, detect
from .repository import Repository

SOURCES = ("questions", "history", "mutation")
"""The scarcest first: each gets an equal share of the limit, and what it leaves goes to those after it."""
TRIES_PER_TASK = 10

Tried = tuple[Attempt, Draft | None, Proof | None]


@dataclass(frozen=True)
class Request:
    repository: str
    output: Path
    sources: tuple[str, ...]
    """Empty is all that the repository can give."""
    limit: int
    commits: int
    rev: str | None
    jobs: int
    sandbox: str
    time_factor: float
    overrides: Overrides
    rewrite: Callable[[str], str] | None
    """Puts a question to a model."""


def mine(request: Request, report: Callable[[Attempt], None]) -> tuple[Output, list[str]]:
    """The suite, and why some sources gave no tasks. What has been found is written even if the run is interrupted."""
    need_extra()
    with claimed(request.output) as output, scratch_folder() as scratch:
        lab = _lab(request, scratch)
        output.forget_rejections(digest([lab.project, request.time_factor]))
        sources, notes = _usable(request, lab)
        output.save(lab)  # If the folder cannot be written, say so before the work.
        room = request.limit
        try:
            for number, source in enumerate(sources):
                share = math.ceil(room / (len(sources) - number))
                room -= _Search(lab, output, source, report).run(_candidates(source, request, lab), share, request.jobs)
        finally:
            output.save(lab)
    return output, notes


def _lab(request: Request, scratch: Path) -> Lab:
    repository = Repository(request.repository, request.rev, scratch / BUNDLE)
    files = repository.check_out(repository.latest, scratch / "files")
    found = scan(scratch / "files", name_of(request.repository), paths=files)
    found = replace(found, commit=repository.head)
    if not found.having("source"):
        raise UsageError("the repository has no source files to mine; `codebench scan` shows what it holds")
    own = () if is_url(request.repository) else (Path(request.repository).resolve(),)
    bench = Bench(sandbox_name=request.sandbox, hidden=(Path.cwd(), request.output.resolve(), *own))
    bench.cores, bench.settings = threading.Semaphore(request.jobs), Settings(time_factor=request.time_factor)
    project = detect(found, request.overrides)
    return Lab(repository, found, project, bench, Suite(found.name, scratch), threading.Event())


def _usable(request: Request, lab: Lab) -> tuple[list[str], list[str]]:
    """The sources to mine, and why not the others. One that the user asked for must work."""
    problem = lab.health.problem
    problems = {"history": problem if lab.repository.head else "git has no history of it", "mutation": problem}
    wanted = [source for source in SOURCES if source in (request.sources or SOURCES)]
    notes = [f"no {source} tasks: {problems[source]}" for source in wanted if problems.get(source)]
    if notes and request.sources:
        raise UsageError(notes[0])
    return [source for source in wanted if not problems.get(source)], notes


def _candidates(source: str, request: Request, lab: Lab) -> Iterator[Candidate]:
    if source == "history":
        return history.candidates(lab, request.commits, request.rewrite)
    if source == "mutation":
        return islice(mutation.candidates(lab), TRIES_PER_TASK * request.limit)
    return questions.candidates(lab)


@dataclass
class _Search:
    """Finds the first sound candidates of one source. Those of earlier runs count, so a run adds only what is new."""

    lab: Lab
    output: Output
    source: str
    report: Callable[[Attempt], None]
    found: int = 0
    running: set[Future[Tried]] = field(default_factory=set)

    def run(self, candidates: Iterable[Candidate], wanted: int, jobs: int) -> int:
        seen = set()
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for candidate in candidates:
                    if candidate.id in seen:  # A file may define one function twice, word for word.
                        continue
                    seen.add(candidate.id)
                    # Never more under way than could be kept, so the result does not depend on which ends first.
                    while self.running and len(self.running) >= min(jobs, wanted - self.found):
                        self._collect()
                    if self.found >= wanted:
                        break
                    if known := self.output.attempts.get((self.source, candidate.id)):
                        self.found += known.reason is None
                    else:
                        self.running.add(pool.submit(self._try, candidate))
                while self.running:
                    self._collect()
            except BaseException:
                self.lab.cancel.set()
                raise
        return self.found

    def _collect(self) -> None:
        done, self.running = wait(self.running, return_when=FIRST_COMPLETED)
        for attempt, draft, proof in (future.result() for future in done):
            self.output.add(attempt, draft, proof)
            self.found += attempt.reason is None
            self.report(attempt)

    def _try(self, candidate: Candidate) -> Tried:
        try:
            draft = candidate.make()
            draft = draft.plus(tags=[self.source, *draft.keys.get("tags", ())])
            return Attempt(source=self.source, id=candidate.id), draft, self._prove(draft, candidate.id)
        except (Rejected, TrialError, FileError) as error:
            if isinstance(error, TrialError) and error.reason in ("provider", "budget"):
                raise
            reason, detail = error.reason if isinstance(error, Rejected) else "error", Redactor()(str(error))
            return Attempt(source=self.source, id=candidate.id, reason=reason, detail=shorten(detail, 600)), None, None

    def _prove(self, draft: Draft, name: str) -> Proof:
        lab = self.lab
        # With the runs that chose the targets, that is three with the solution and two without.
        proof = prove(lab.suite, lab.load(draft, name), lab.bench, 2, lab.cancel, cheats=False)
        if not proof.sound:
            raise Rejected("flaky" if proof.flaky else "unsound", "; ".join(proof.problems))
        return proof
