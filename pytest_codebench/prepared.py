"""A task that is ready to grade work: its snapshot, its verifier and the tests that it expects.

Trials, Python tests, `validate`, `mine` and `regrade` all grade through this.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from .bench import TaskSpec
from .core.errors import Cancelled, TrialError, Violation
from .core.record import Finding
from .core.sink import Sink
from .environment.in_place import new_snapshot, open_image
from .environment.installs import inputs_of
from .environment.snapshot import Site, Snapshot
from .environment.work import own_part
from .environment.workspace import Workspace
from .tasks import tree as trees
from .tasks.chains import carried_work, reference_files
from .tasks.model import Source, Task
from .tasks.sources import overlay
from .tasks.tree import Changes, Tree
from .verify.audit import Subject, audit, described
from .verify.base import Evidence, Verifier, VerifyContext, Work
from .verify.build import build_verifier, ungraded
from .verify.dependencies import not_installed
from .verify.doubt import excused, undisturbed
from .verify.expected import Expectation
from .verify.verdict import Facts, Graded, decide
from .verify.violations import violation


@contextmanager
def prepare(spec: TaskSpec, site: Site, sink: Sink | None = None) -> Iterator["PreparedTask"]:
    """Check what the task needs, find or make its install, and run its setup. Raises TrialError."""
    verifier = spec.verifier or build_verifier(spec.task.verify, spec.bench.registry)
    with site.own_ports(), closing(new_snapshot(site)) as snapshot:
        chain = [*(link.loaded for link in spec.earlier), spec.loaded]
        given = trees.merge(reference_files(chain), spec.extra)
        toolchains = spec.bench.set_up(snapshot, given, verifier, sink or Sink())
        prepared = PreparedTask(spec, snapshot, verifier, snapshot.files, given)
        if not spec.verifier and not spec.extra:  # What a fixture has changed, no hash covers.
            prepared.key = [[loaded.hash for loaded in chain], site.sandbox.name, toolchains, snapshot.origin]
        if spec.earlier and (work := spec.earlier[-1].work):
            carried = carried_work(chain, work.changes)
            prepared.carried = {path: entry for path, entry in carried.items() if path not in spec.extra}
        yield prepared


@dataclass
class PreparedTask:
    spec: TaskSpec
    snapshot: Snapshot
    verifier: Verifier
    start: Tree
    """The workspace after install and setup."""
    given: Tree = field(default_factory=dict)
    """The workspace before them."""
    carried: Changes = field(default_factory=dict)
    """The part of any work that the agent did in earlier tasks of a chain."""
    key: object | None = None
    """Names the task's content and its environment, for the cache of expected tests."""
    expected: Facts = field(default_factory=Facts)

    @property
    def task(self) -> Task:
        return self.snapshot.task

    @cached_property
    def checks(self) -> Changes:
        return overlay(self.task.checks, self.start)

    @cached_property
    def reference(self) -> Changes | None:
        """What the task's own solution changes, if that is known."""
        if not self.task.has_reference or self.task.solve:
            return None
        laid = overlay(self.task.solution, self.start).items()
        return {path: entry for path, entry in laid if not (entry and entry.same(self.start.get(path)))}

    def work_of(self, sources: Iterable[Source], output: str = "") -> Work:
        return Work(overlay(sources, self.start), output)

    def expectation(self) -> Expectation:
        spec, task = self.spec, self.task
        return Expectation(
            task,
            self.verifier,
            partial(self.evidence, ask_judge=False) if self.snapshot.repeatable else None,
            partial(self.work_of, task.solution, task.answer or ""),
            self.key,
            spec.suite.locked_tests(spec.loaded) if self.key else None,
        )

    def expect(self, *, check: bool = False) -> Facts:
        """Find the expected tests. `check` tries the reference even where that is not needed to know them."""
        expectation = self.expectation()
        self.expected = expectation.facts(check=check)
        if expectation.skipped:
            self.snapshot.site.notes.append(f"the reference skips {', '.join(expectation.skipped)}")
        return self.expected

    def grade(self, work: Work) -> Graded:
        """Run the verifier on a fresh copy of the work, and decide. Call `expect` first."""
        site, expectation = self.snapshot.site, self.expectation()
        if work.violation:
            evidence = ungraded(self.verifier)
        elif self.snapshot.repeatable:
            evidence = undisturbed(partial(self.evidence, work), expectation, site.notes)
        else:
            evidence = self.evidence(work)
        if site.cancel.is_set():
            raise Cancelled
        facts = self.expected.model_copy(update={"evidence": evidence, "violation": self.violation(work)})
        if not (self.task.install and self.task.install.again):
            facts = facts.model_copy(update={"not_installed": not_installed(self.start, work.changes)})
        facts = excused(facts, work, expectation)
        if facts.unstable:
            site.notes.append(f"unstable with the reference too, and not counted: {', '.join(facts.unstable)}")
        judgement = decide(facts)
        if judgement.verdict == "fail" and site.shortages and judgement.reason != "workspace-too-large":
            raise TrialError("setup", f"{site.shortages[0]}, so the failure proves nothing")
        return Graded(facts, judgement)

    def audited(self, graded: Graded, work: Work) -> Graded:
        """A pass with all reasons to doubt it. Under --suspect=fail they make it a failure."""
        if graded.judgement.verdict != "pass" or not (findings := self.audit(work, graded.facts.evidence)):
            return graded
        facts = graded.facts
        if self.spec.bench.settings.suspect == "fail":
            facts = facts.model_copy(update={"violation": ("suspect", described(findings))})
        return Graded(facts, decide(facts), suspect=findings)

    def audit(self, work: Work, evidence: Evidence) -> tuple[Finding, ...]:
        changes = own_part(self.start, self.carried, work.changes)[1]
        return audit(Subject(self.task, self.start, self.checks, self.reference, changes, work.output, evidence))

    def violation(self, work: Work) -> tuple[str, str] | None:
        own = own_part(self.start, self.carried, work.changes)[1]
        return work.violation or violation(self.task, self.start, work.changes, own)

    def evidence(self, work: Work, *, ask_judge: bool = True) -> Evidence:
        try:
            with ExitStack() as stack:
                snapshot, start, changes = self._installed_for(work.changes, stack)
                stack.enter_context(self.spec.bench.cores)  # So that other trials' load cannot cause a timeout.
                stack.callback(snapshot.discard)
                evidence = self._verify(work, snapshot, start, changes, ask_judge)
        except Violation as error:
            evidence = ungraded(self.verifier, (error.reason, f"During grading, {error}"))
        if difference := self.snapshot.site.difference(evidence.complaints()):
            raise TrialError("runner", difference)
        return evidence

    def _verify(self, work: Work, snapshot: Snapshot, start: Tree, changes: Changes, ask_judge: bool) -> Evidence:
        task, bench, opened = self.task, self.spec.bench, []
        files, original = trees.merge(trees.merge(start, changes), self.checks), trees.merge(start, self.checks)

        def open_copy(tree: Tree) -> Workspace:
            opened.append(snapshot.open(tree, "bare" if tree is original else "grading"))
            return opened[-1]

        ask = bench.ask_judge if bench.judge and ask_judge else None
        beside = partial(open_image, snapshot)
        seconds = task.limits.verify_seconds
        context = VerifyContext(
            task, work, files, original, seconds, open_copy, ask, beside, self.checks, self.reference
        )
        evidence = self.verifier.verify(context)
        if task.build and not opened:  # Work that does not build fails, whatever else is asked of it.
            open_copy(files)
        snapshot.finish()
        covered = [path for path, entry in changes.items() if path in self.checks and entry]
        return evidence.model_copy(update={"put_back": trees.by_package([*context.put_back, *covered])})

    def _installed_for(self, changes: Changes, stack: ExitStack) -> tuple[Snapshot, Tree, Changes]:
        """Where the work is graded, on which files, and what of it is laid over those."""
        install = self.task.install
        if not (install and install.again):
            return self.snapshot, self.start, changes
        installed = trees.folders_of(self.snapshot.installed) - trees.folders_of(self.given)
        own = {path: entry for path, entry in changes.items() if installed.isdisjoint(trees.parents(path))}
        inputs = trees.difference(inputs_of(install, self.given), inputs_of(install, trees.merge(self.given, own)))
        if not inputs:
            return self.snapshot, self.start, changes
        # The agent's manifest may name a file that setup made, such as a local package.
        named = inputs_of(install, self.start) if install.inputs else {}
        from_setup = {path: named[path] for path in named.keys() - self.given.keys() - self.snapshot.installed.keys()}
        snapshot = stack.enter_context(closing(new_snapshot(self.snapshot.site)))
        try:
            self.spec.bench.set_up(snapshot, trees.merge(self.given, from_setup | inputs), self.verifier, Sink())
        except TrialError as error:
            raise Violation("install-failed", f"with the agent's {', '.join(inputs)}, {error}") from None
        return snapshot, trees.merge(snapshot.files, {path: self.start.get(path) for path in inputs}), own
