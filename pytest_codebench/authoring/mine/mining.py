"""Trying candidates in parallel, and keeping those that prove sound."""

import textwrap
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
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
from . import history, mutation, questions, tangles
from .ecosystems import Revision, ecosystem_of
from .environments import Environments
from .lab import BUNDLE, Candidate, Draft, Lab, Rejected
from .output import Attempt, Output, claimed
from .progress import Progress
from .recipe import Overrides
from .repository import Repository
from .review import Mined, mined_tasks, write_page

SOURCES = {"history": 3, "questions": 1, "tangled": 1, "mutation": 1}
"""Each with its share of the limit. The last, which has the most candidates, also gets what the others leave."""
USUAL_SOURCES = ("history", "questions", "mutation")
TRIES_PER_TASK = 10
MAX_UNRUNNABLE = 10
"""After so many commits in a row whose tests do not run on this machine, older ones are not tried."""

Tried = tuple[Attempt, Draft | None, Proof | None]


@dataclass(frozen=True)
class Request:
    repository: str
    output: Path
    sources: tuple[str, ...]
    """Empty is those of the usual ones that the repository can give."""
    limit: int
    rev: str | None
    jobs: int
    sandbox: str
    time_factor: float
    build_command: str | None
    overrides: Overrides
    history: history.Options


@dataclass(frozen=True)
class Result:
    output: Output
    tasks: list[Mined]
    notes: list[str]
    """Why some sources gave no tasks, or fewer than they might."""


def mine(request: Request, progress: Progress) -> Result:
    need_extra()
    with claimed(request.output) as output, scratch_folder() as scratch, progress.ticking():
        with progress.on("the latest commit"):
            lab = _lab(request, output, scratch, progress)
            sources, notes = _usable(request, lab)
        output.begin(lab, digest([lab.recipe.model_dump(), request.time_factor]))
        room, shares = request.limit, sum(SOURCES[source] for source in sources)
        try:
            for source in sources:
                share = room if source == sources[-1] else max(1, request.limit * SOURCES[source] // shares)
                search = _Search(lab, output, source, notes)
                room -= search.run(_candidates(search, request), min(share, room), request.jobs)
        finally:
            output.save()
            write_page(output.folder, tasks := mined_tasks(output))
    return Result(output, tasks, notes)


def _lab(request: Request, output: Output, scratch: Path, progress: Progress) -> Lab:
    repository = Repository(request.repository, request.rev, scratch / BUNDLE)
    files = repository.check_out(repository.latest, scratch / "files")
    found = scan(scratch / "files", name_of(request.repository), paths=files)
    found = replace(found, commit=repository.head)
    if not found.having("source"):
        raise UsageError("the repository has no source files to mine; `codebench scan` shows what it holds")
    own = () if is_url(request.repository) else (Path(request.repository).resolve(),)
    bench = Bench(sandbox_name=request.sandbox, hidden=(Path.cwd(), request.output.resolve(), *own))
    bench.cores, bench.settings = threading.Semaphore(request.jobs), Settings(time_factor=request.time_factor)
    bench.installs.announce = lambda line: None  # The progress lines say so, without the script.
    newest = Revision(found.folder, partial(repository.era, repository.head))
    ecosystem = ecosystem_of(newest)
    environments = Environments(repository, newest, ecosystem, request.overrides.over(output.edits(), ecosystem.name))
    return Lab(repository, found, environments, bench, Suite(found.name, scratch), progress, request.build_command)


def _usable(request: Request, lab: Lab) -> tuple[list[str], list[str]]:
    """The sources to mine, and why not the others. One that the user asked for must work."""
    health, problem = lab.health, lab.health.problem
    problems = dict.fromkeys(("history", "tangled", "mutation"), problem)
    if not lab.repository.head:
        problems["history"] = "git has no history of it"
    wanted = [source for source in SOURCES if source in (request.sources or USUAL_SOURCES)]
    notes = [f"no {source} tasks: {problems[source]}" for source in wanted if problems.get(source)]
    if notes and request.sources:
        raise UsageError(notes[0])
    if len(notes) == 2 and problems["history"] == problem:
        notes[1] = "no mutation tasks: for the same reason"
    if not problem:
        ecosystem, count = lab.environments.ecosystem.name, len(health.passing)
        lab.progress.say(f"{ecosystem} project, {health.way.name}: {count} tests pass in {health.seconds:.1f} s")
        if health.failing:
            notes.append(health.explained(f"{len(health.failing)} tests fail at the latest commit, and grade nothing"))
    return [source for source in wanted if not problems.get(source)], notes


def _candidates(search: "_Search", request: Request) -> Iterator[Candidate]:
    source, lab = search.source, search.lab
    if source == "history":
        return history.candidates(lab, request.history, lambda: search.found)
    if source == "mutation":
        return islice(mutation.candidates(lab), TRIES_PER_TASK * request.limit)
    if source == "tangled":
        return islice(tangles.candidates(lab, request.history.tests != "shown"), TRIES_PER_TASK * request.limit)
    return questions.candidates(lab)


@dataclass
class _Search:
    """Finds the first sound candidates of one source. Those of earlier runs count, so a run adds only what is new."""

    lab: Lab
    output: Output
    source: str
    notes: list[str]
    found: int = 0
    unrunnable: int = 0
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
                    if self.unrunnable >= MAX_UNRUNNABLE:
                        self.notes.append(f"{self.source} stops at {candidate.id}: the tests no longer ran before it")
                        break
                    if known := self.output.attempts.get((self.source, candidate.id)):
                        self._count(known)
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
            if draft and proof:
                self.output.keep(self.lab, attempt, draft, proof)
            else:
                self.output.reject(attempt)
            self._count(attempt)
            self._show(attempt)

    def _count(self, attempt: Attempt) -> None:
        self.found += attempt.reason is None
        if attempt.reason in ("does-not-run", "error"):
            self.unrunnable += 1
        elif attempt.reason in (None, "passes-before"):
            self.unrunnable = 0

    def _show(self, attempt: Attempt) -> None:
        if attempt.reason not in ("no-source-change", "no-test-change"):  # Most commits, and told without a test run.
            self.lab.progress.say(f"{attempt.source:9}  {attempt.reason or 'kept':17}  {attempt.id}")
        if attempt.reason == "error":
            self.lab.progress.say(textwrap.indent(attempt.detail, "    "))

    def _try(self, candidate: Candidate) -> Tried:
        try:
            with self.lab.progress.on(candidate.id):
                draft = candidate.make()
                draft = draft.plus(tags=[self.source, *draft.keys.get("tags", ())])
                return Attempt(source=self.source, id=candidate.id), draft, self._prove(draft, candidate.id)
        except (Rejected, TrialError, FileError) as error:
            if isinstance(error, TrialError) and error.reason in ("provider", "budget"):
                raise
            reason, detail = error.reason if isinstance(error, Rejected) else "error", Redactor()(str(error))
            return Attempt(source=self.source, id=candidate.id, reason=reason, detail=shorten(detail, 600)), None, None

    def _prove(self, draft: Draft, name: str) -> Proof:
        """By two runs with the solution, of which the one that chose the targets may be the first."""
        lab = self.lab
        lab.progress.step("proving")
        proved = partial(prove, lab.suite, lab.load(draft, name), lab.bench, cancel=lab.cancel, cheats=False)
        if draft.passing and (proof := proved(1)).sound and draft.passing >= set(proof.expected):
            return proof
        if not (proof := proved(2)).sound:
            raise Rejected("flaky" if proof.flaky else "unsound", "; ".join(proof.problems))
        if draft.passing and (flaky := set(proof.expected) - draft.passing):
            raise Rejected("flaky", f"these do not pass in every run: {', '.join(sorted(flaky))}")
        return proof
