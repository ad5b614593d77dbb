"""The one pipeline:

    task --prepare--> PreparedTask --act--> Work --grade--> Evidence --decide--> verdict --audit--> Record

- prepare: `environment/` finds or makes the task's install and runs its setup. That gives a snapshot, from which fresh
  workspaces are opened. Whatever a task needs around its files, such as a service, belongs there.
- act: an agent from `agents/` works in one such workspace. Every command runs in a sandbox from `sandbox/`.
- grade: a verifier from `verify/runners/` runs on another, which holds the agent's work and the hidden checks.
- decide: `verify/verdict.py` compares the evidence with the expected tests.
- audit: `verify/audit/` looks for reasons to doubt a pass.

Agents, sandboxes and verifiers are found by name: each of those folders lists its own in `builtin.py`.
All of this is thread-safe: it changes no directory, variable or signal, and owns all that it opens.
"""

import threading
from dataclasses import replace

from .agents.base import AgentContext, AgentLimits, AgentResult
from .agents.driving import call, drive
from .agents.followups import Partner, in_turn, require_conversation, with_partner
from .agents.provided import provided
from .bench import TrialSpec
from .core.clock import Clock
from .core.errors import Cancelled, Violation
from .core.record import Record
from .core.sink import Sink
from .core.usage import total_usage
from .lessons.offer import offered
from .lessons.score import with_lesson_score
from .prepared import PreparedTask, prepare
from .steps import run_steps
from .tasks import tree as trees
from .trial_log import TrialLog, keep, lost, skipped
from .verify.base import Work
from .verify.build import is_open
from .verify.rules import closing_events
from .verify.verdict import Outcome, next_prompt


def run_trial(spec: TrialSpec, cancel: threading.Event, sink: Sink) -> Record:
    """Whatever goes wrong becomes a record, unless the run is cancelled. A provider's passing fault is tried again."""
    tries: list[Record] = []
    while True:
        log = TrialLog(spec, sink)
        try:
            tries.append(log.record(_run(spec, cancel, log)))
        except Cancelled:
            raise
        except Exception as error:
            tries.append(log.record(lost(error, spec, log.expected)))
            if getattr(error, "temporary", False) and len(tries) <= spec.bench.settings.retry_errors:
                sink.set_aside(f"lost-{len(tries)}")
                continue
        if len(tries) == 1:
            return tries[0]
        usage = total_usage(record.usage for record in tries)
        return tries[-1].model_copy(update={"retries": len(tries) - 1, "usage": usage})


def _run(spec: TrialSpec, cancel: threading.Event, log: TrialLog) -> Outcome:
    is_reference = spec.contestant.settings.agent == "reference"
    if is_reference and is_open(spec.task):
        return skipped("no-reference", "An open question has no reference answer.")
    with prepare(spec, log.site(cancel), log.sink) as task:
        log.expected = task.expect(check=not is_reference)  # A broken task shows before any token is spent.
        if spec.task.steps:
            graded = run_steps(task, log, act)
            graded.save(log.sink)
            return graded.outcome()
        work, prompt, partner = Work(task.carried), spec.task.prompt, in_turn(spec.task.followups)
        if spec.continues_a_tier and task.grade(work).judgement.verdict == "pass":
            keep(task, work, log.sink)
            return skipped("already-solved", "The work carried from the tier before passes this one.")
        while True:
            work = act(task, prompt, work, log, partner)
            graded = task.audited(task.grade(work), work)
            graded.save(log.sink)
            failed = graded.judgement.verdict == "fail"
            if failed:
                task.expectation().blame_task()
            if not failed or log.round == spec.bench.settings.rounds:
                return with_lesson_score(graded, task, work).outcome()
            prompt, partner = next_prompt("\n\n".join([spec.task.prompt, *spec.task.followups]), graded), None
            log.next_round()


def act(task: PreparedTask, prompt: str, before: Work, log: TrialLog, partner: Partner | None = None) -> Work:
    """Give the agent a turn in a new workspace, end its processes, and take its work."""
    spec, snapshot, transcript = log.spec, task.snapshot, log.transcript
    contestant, bench = spec.contestant, spec.bench
    if partner:
        require_conversation(contestant.settings.name, contestant.traits)
    contestant.prepare()
    given = contestant.arm.laid_over(task.start)
    start = trees.merge(task.start, given)
    workspace = snapshot.open(trees.merge(start, before.changes), "agent")
    log.results.append(AgentResult(stop="error"))  # Stands if the agent does not return.
    try:
        contestant.arm.hide_from_git(workspace)
        limits = AgentLimits(task.task.limits.turns, task.task.limits.seconds, bench.settings.max_tokens)
        context = AgentContext(
            prompt, spec.task.mode, workspace, limits, Clock(limits.seconds), transcript, task.spec.task
        )
        context = replace(context, attempt=spec.attempt, round=log.round, budget=bench.budget, arm=contestant.arm)
        context = with_partner(context, partner) if partner else context
        with (
            offered(context, spec) as context,
            provided(context, contestant.traits, snapshot.site) as context,
            log.acting(),
        ):
            log.arm = context.arm
            transcript.user(context.prompt)
            if contestant.traits.free:
                log.results[-1] = call(contestant.agent, context)
            else:
                log.results[-1] = drive(contestant.agent, context, snapshot.site.cancel, snapshot.retire)
        transcript.output(log.results[-1].output)
        changes = snapshot.take_work(start, workspace, contestant.traits.ignore)
        work = Work({path: entry for path, entry in changes.items() if not given.get(path)})
    except Violation as error:
        work = Work(violation=(error.reason, f"Not graded: {error}"))
    finally:
        snapshot.discard()
        transcript.save()
    result = log.results[-1]
    events = (*transcript.events, *closing_events(result.output, result.stop))
    work = replace(work, output=result.output, stop=result.stop, events=events, tools=tuple(transcript.tools))
    log.lines_changed = keep(task, work, log.sink)
    return work
