"""What a run of several agents or set-ups decides: each group against the first of its suite."""

import statistics
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel

from ..core.record import Record
from . import inference, pairing, stats, words
from .folder import Run
from .groups import GroupKey, grouped
from .inference import Estimate
from .pairing import Measure, Pairing, Tasks

Outcome = Literal["better", "worse", "inconclusive"]

_STRICTER = 5
"""Each expense is one more chance to name a winner by luck, so a claim about one gets a fifth of the risk."""
_NOTABLE = 0.05


class Contrast(BaseModel, frozen=True):
    """An entry of `comparisons`. `p` and the intervals are corrected for how many the run has."""

    suite: str
    baseline: str
    candidate: str
    measure: Measure
    tasks: int
    outcome: Outcome
    p: float
    difference: Estimate | None
    cost_ratio: Estimate | None
    token_ratio: Estimate | None
    time_ratio: Estimate | None
    smallest_gap: float | None
    """That a run like this one would show four times in five."""
    decision: str
    """One or two sentences."""
    cautions: tuple[str, ...]


def contrasts(run: Run, parts: Mapping[GroupKey, Run]) -> tuple[Contrast, ...]:
    """`parts` are the run's groups."""
    given = [(agent.get("name"), agent.get("model")) for agent in run.info.agents]
    agents = list(dict.fromkeys([*given, *((key.agent, key.model) for key in parts)]))
    rivals = []
    for keys in grouped(parts, lambda key: key.suite).values():
        first, *others = sorted(keys, key=lambda key: (agents.index((key.agent, key.model)), key.variant != "without"))
        rivals += [(first, other) for other in others]
    tasks = {key: _tasks(parts[key]) for key in {key for pair in rivals for key in pair}}
    return tuple(_contrast(old, new, _paired(tasks[old], tasks[new]), len(rivals)) for old, new in rivals)


def _paired(*sides: Tasks) -> Pairing:
    """Where no trial can pass or fail, the judge's scores are all that there is to compare."""
    records = [[record for attempts in side.values() for record in attempts] for side in sides]
    judged = [
        grouped((each for each in side if "judge" in each.descriptive), lambda each: each.task) for side in records
    ]
    if all(judged) and all(each.verdict == "insufficient" for side in records for each in side):
        return Pairing(judged[0], judged[1], judged=True)
    return Pairing(sides[0], sides[1])


def _tasks(run: Run) -> Tasks:
    """A lesson pair is compared on its tests alone, since the arm without lessons cannot earn the retrieval points."""

    def by_tests(record: Record) -> Record:
        score = stats.ratio(record.tests.passed, record.tests.total)
        return record.model_copy(update={"score": score, "parts": {}}) if record.parts else record

    return {task: list(map(by_tests, attempts)) for task, attempts in pairing.graded(run).items()}


def _contrast(baseline: GroupKey, candidate: GroupKey, paired: Pairing, count: int) -> Contrast:
    alpha, heaviest = stats.ALPHA / count, max(paired.weights, default=1)
    steps = [change * weight / heaviest for change, weight in zip(paired.changes, paired.weights, strict=True)]
    p = min(1.0, count * stats.paired_p(steps))
    outcome: Outcome = "inconclusive" if p >= stats.ALPHA else "better" if sum(steps) > 0 else "worse"
    noise = statistics.pvariance(paired.changes or [0.0])
    figures = Contrast(
        suite=candidate.suite,
        baseline=baseline.who,
        candidate=candidate.who,
        measure=paired.measure,
        tasks=len(paired.shared),
        outcome=outcome,
        p=p,
        difference=_agreeing(paired.difference(alpha), outcome),
        cost_ratio=paired.ratio(pairing.cost, alpha),
        token_ratio=paired.ratio(pairing.tokens, alpha),
        time_ratio=paired.ratio(pairing.seconds, alpha),
        smallest_gap=inference.smallest_gap(len(paired.shared), noise, alpha),
        decision="",
        cautions=tuple(map(words.line, _cautions(paired))),
    )
    return figures.model_copy(update={"decision": words.line(_decision(figures, paired, noise, alpha))})


def _agreeing(estimate: Estimate | None, outcome: Outcome) -> Estimate | None:
    """The test is exact and the interval is not, so the test says on which side of zero the interval lies."""
    if estimate is None:
        return None
    low, high = estimate.interval
    ends = {"better": (max(low, 0), high), "worse": (low, min(high, 0)), "inconclusive": (min(low, 0), max(high, 0))}
    return Estimate(value=estimate.value, interval=ends[outcome])


def _decision(found: Contrast, paired: Pairing, noise: float, alpha: float) -> str:
    new, old, tasks = found.candidate, found.baseline, words.plural(found.tasks, "task")
    if found.difference is None:
        return f"{new} and {old} have no graded task in common."
    moved = f"{words.percent(paired.result(paired.after))} against {words.percent(paired.result(paired.before))}"
    expenses = dict(_expenses(found, paired, alpha))
    spends = " and ".join(expenses)
    if found.outcome != "inconclusive":
        also = f" It {spends}." if expenses else ""
        return f"{new} is {found.outcome} than {old}: a {found.measure} of {moved} on {tasks}.{also}"
    is_wide = abs(found.difference.value) >= _NOTABLE
    doubt = f"the gap in {found.measure} ({moved}) may be real, or chance"
    if expenses and is_wide:
        first = f"Against {old}, {new} {spends}; {doubt}."
    elif expenses:
        shown = "loss" if all(ratio < 1 for ratio in expenses.values()) else "gain"
        first = f"Against {old}, {new} {spends}, with no {shown} in {found.measure} shown ({moved})."
    elif is_wide:
        first = f"No difference is shown between {new} and {old}: {doubt}."
    else:
        first = f"No difference is shown between {new} and {old}: a {found.measure} of {moved}."
    return f"{first} {unseen(found.tasks, noise, alpha)}"


def unseen(tasks: int, noise: float, alpha: float) -> str:
    """What so many tasks cannot show, and how many could."""
    gap, these = inference.smallest_gap(tasks, noise, alpha), words.plural(tasks, "task")
    if gap is not None and gap <= 0.01:
        return f"{these} would show a gap of 1 point."
    finer = next(each for each in (0.1, 0.05, 0.02, 0.01) if each < (gap or 1))
    blind = f"{these} could miss a gap of under {words.points(gap)}" if gap else f"{these} cannot show any gap"
    return f"{blind}; it takes about {inference.tasks_needed(finer, noise, alpha):,} to show {words.points(finer)}."


def _expenses(found: Contrast, paired: Pairing, alpha: float) -> Iterator[tuple[str, float]]:
    """Those that clearly differ, in words and as ratios. Tokens stand in for a cost that is unknown."""
    money = (pairing.cost, "costs {}") if found.cost_ratio else (pairing.tokens, "spends {} in tokens")
    for expense, phrase in (money, (pairing.seconds, "takes {} time")):
        ratio = paired.ratio(expense, alpha / _STRICTER)
        if ratio and not ratio.low <= 1 <= ratio.high and abs(ratio.value - 1) >= _NOTABLE:
            yield phrase.format(_relative(ratio.value)), ratio.value


def _relative(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.1f} times as much"
    return f"{ratio - 1:.0%} more" if ratio > 1 else f"{words.percent(1 - ratio)} less"


def _cautions(paired: Pairing) -> Iterator[str]:
    if alone := [task for task in {**paired.before, **paired.after} if task not in paired.values]:
        yield f"Left out, since only one of the two has graded them: {words.some(alone, 5)}"
    trials = [each for side in (paired.before, paired.after) for task in paired.shared for each in side[task]]
    if suspect := sum(each.verdict == "pass" and bool(each.suspect) for each in trials):
        yield f"Counted as passes, though suspect: {words.plural(suspect, 'trial')}"
    if any(each.usage_source == "self-reported" for each in trials):
        yield "Some usage is the agent's own account, and was not metered"
    if changed := [t for t in paired.shared if paired.before[t][0].task_hash != paired.after[t][0].task_hash]:
        yield f"The two had different versions of {words.some(changed, 5)}"
