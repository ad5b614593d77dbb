"""A task of several steps. Each is a task itself, with a new conversation, in the container that the last one left."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import fmean

from .core.errors import TrialError
from .environment.in_place import Live
from .prepared import PreparedTask
from .tasks import tree as trees
from .tasks.model import Step
from .trial_log import TrialLog, keep
from .verify.base import Evidence, Result, Work
from .verify.build import build_verifier
from .verify.verdict import Graded, decide

Act = Callable[[PreparedTask, str, Work, TrialLog], Work]


def run_steps(whole: PreparedTask, log: TrialLog, act: Act) -> Graded:
    """Each step that counts is one test. A step whose run fails as a whole is the last."""
    steps, left = whole.task.steps, whole.start
    results: dict[str, Result] = {}
    rewards: dict[str, float] = {}
    evidence = Evidence()
    if whole.spec.bench.settings.rounds > 1:
        whole.snapshot.site.notes.append("--rounds does not apply to a task of several steps")
    for number, step in enumerate(steps, 1):
        try:
            task = _advance(whole, step, log)
        except TrialError as error:
            if number == 1:
                raise
            results[step.name] = Result(outcome="failed", message=f"after the steps before it, {error}", kind="check")
            break
        work = act(task, step.task.prompt, Work(), log)
        graded = task.grade(work)
        graded.save(log.sink)
        log.set_aside(f"step-{number}")
        evidence, passed = graded.facts.evidence, graded.judgement.verdict == "pass"
        evidence = evidence.model_copy(update={"violation": graded.facts.violation or evidence.violation})
        left, rewards[step.name] = (
            trees.merge(task.start, work.changes),
            evidence.descriptive.get("reward", float(passed)),
        )
        stops = bool(evidence.failure or evidence.violation or evidence.tampering or evidence.timed_out)
        if step.counts or stops:
            results[step.name] = Result(
                outcome="passed" if passed else "failed", message=graded.judgement.detail, kind="check"
            )
        if stops:
            break
    log.lines_changed = keep(whole, Work(trees.difference(whole.start, left)), log.sink)
    counted = [rewards[step.name] for step in steps if step.counts and step.name in rewards] or [*rewards.values()][-1:]
    descriptive = {"reward": fmean(counted), **{f"step {name}": reward for name, reward in rewards.items()}}
    evidence = evidence.model_copy(update={"results": results, "descriptive": descriptive})
    facts = whole.expected.model_copy(update={"evidence": evidence})
    return Graded(facts, decide(facts))


def _advance(whole: PreparedTask, step: Step, log: TrialLog) -> PreparedTask:
    """Lay the step's files, run its setup, and wait for its services."""
    snapshot, bench = whole.snapshot, whole.spec.bench
    assert isinstance(snapshot, Live)
    task = step.task.model_copy(update={"limits": bench.settings.limits(step.task)})
    snapshot.advance(task, partial(log.sink.log, "setup.log"))
    spec = replace(whole.spec, loaded=replace(whole.spec.loaded, task=step.task))
    return PreparedTask(spec, snapshot, build_verifier(task.verify, bench.registry), snapshot.files)
