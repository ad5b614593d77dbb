"""--estimate: what a run would cost and take, and what it could show, from earlier runs or from stated guesses."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core.errors import FileError
from ..core.record import Planned, Record
from ..core.usage import Usage
from . import stats, words
from .decision import unseen
from .folder import RESULTS, load_run
from .groups import GroupKey, group_of, grouped

_NEWEST_RUNS = 20
_FLIPS = 0.2
"""The share of tasks on which two attempts by one agent are taken to disagree, until runs tell."""


class Range(NamedTuple):
    low: float
    high: float


class _Guess(NamedTuple):
    input: Range
    output: Range
    seconds: Range


_EDITING = _Guess(Range(20_000, 400_000), Range(1_000, 15_000), Range(30, 600))
_ANSWERING = _Guess(Range(2_000, 80_000), Range(200, 4_000), Range(5, 120))
_NO_MODEL = _Guess(Range(0, 0), Range(0, 0), Range(0.1, 10))


@dataclass(frozen=True)
class Entrant:
    """One group's trials."""

    plan: Sequence[Planned]
    price: Callable[[Usage], float | None]
    free: bool
    rounds: int


class Forecast(NamedTuple):
    key: GroupKey
    trials: int
    cost: Range | None
    tokens: Range | None
    seconds: Range
    basis: str


def earlier_records(places: Iterable[Path]) -> list[Record]:
    """The graded trials of the newest runs among these folders and files. What is no run is passed over."""
    files = {(place / RESULTS if place.is_dir() else place).resolve() for place in places}
    found: list[Record] = []
    for file in sorted(filter(Path.is_file, files), key=lambda file: -file.stat().st_mtime)[:_NEWEST_RUNS]:
        with suppress(FileError):
            found += (each for each in load_run(file).records if each.verdict not in ("error", "skipped"))
    return found


def forecast(entrant: Entrant, earlier: Sequence[Record]) -> Forecast:
    """From the earlier trials that are most like these. The less they are, the wider the ranges."""
    key, tasks = group_of(entrant.plan[0]), {(each.suite, each.task) for each in entrant.plan}
    own = [each for each in earlier if (each.agent, each.model) == (key.agent, key.model)]
    others = [] if entrant.free else [each for each in earlier if each.usage.tokens]
    samples = (
        ([each for each in own if (each.suite, each.task) in tasks], 1.25, "of this agent at these tasks"),
        ([each for each in others if (each.suite, each.task) in tasks], 3, "of other agents at these tasks"),
        (own, 3, "of this agent at other tasks"),
    )
    for sample, least_spread, whose in samples:
        if sample:
            alike = [each for each in sample if each.variant == key.variant] or sample
            return _measured(entrant, alike, least_spread, f"from {words.plural(len(alike), 'earlier trial')} {whose}")
    return _guessed(entrant)


def _measured(entrant: Entrant, sample: Sequence[Record], least_spread: float, basis: str) -> Forecast:
    key, count = group_of(entrant.plan[0]), len(entrant.plan)

    def cost(record: Record) -> float | None:
        """At today's price. An agent with none may have reported its own cost."""
        priced = entrant.price(record.usage)
        return record.usage.cost if priced is None and group_of(record)[:3] == key[:3] else priced

    def total(measure: Callable[[Record], float | None]) -> Range | None:
        known = [(each.task, value) for each in sample if (value := measure(each)) is not None]
        if not known:
            return None
        values = [value for _, value in known]
        mean = statistics.fmean(values)
        means = {task: statistics.fmean(v for _, v in some) for task, some in grouped(known, lambda p: p[0]).items()}
        expected = sum(means.get(trial.task, mean) for trial in entrant.plan)
        variation = statistics.stdev(values) / mean if mean and len(values) > 2 else 0.5
        spread = max(least_spread, math.exp(2 * variation * math.sqrt(1 / count + 1 / len(values))))
        return Range(expected / spread, expected * spread)

    seconds = total(lambda record: record.seconds) or Range(0, 0)
    return Forecast(key, count, total(cost), total(lambda record: record.usage.tokens), seconds, basis)


def _guessed(entrant: Entrant) -> Forecast:
    guesses = Counter(
        _NO_MODEL if entrant.free else _EDITING if each.mode == "agent" else _ANSWERING for each in entrant.plan
    )

    def total(measure: Callable[[_Guess], Range]) -> Range:
        low, high = (sum(measure(guess)[end] * count for guess, count in guesses.items()) for end in (0, 1))
        return Range(low, high * entrant.rounds)

    def cost(end: int) -> float | None:
        """Trial by trial, since some prices rise with the size of a request."""
        usages = {guess: Usage(input=int(guess.input[end]), output=int(guess.output[end])) for guess in guesses}
        prices = [(entrant.price(usages[guess]), count) for guess, count in guesses.items()]
        return stats.total(None if price is None else price * count for price, count in prices)

    low, high = cost(0), cost(1)
    tokens = _added([total(lambda guess: guess.input), total(lambda guess: guess.output)])
    basis = f"with no earlier run, assumed a trial to take {', or '.join(map(_in_words, guesses))}"
    dollars = None if low is None or high is None else Range(low, high * entrant.rounds)
    return Forecast(group_of(entrant.plan[0]), len(entrant.plan), dollars, tokens, total(lambda g: g.seconds), basis)


def _in_words(guess: _Guess) -> str:
    time = _between(guess.seconds, words.duration)
    if guess is _NO_MODEL:
        return time
    return f"{_between(guess.input, words.amount)} input tokens, {_between(guess.output, words.amount)} output, {time}"


def _added(ranges: Sequence[Range | None]) -> Range | None:
    known = [each for each in ranges if each is not None]
    return Range(sum(r.low for r in known), sum(r.high for r in known)) if len(known) == len(ranges) else None


def _between(amounts: Range | None, show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(show, amounts))) if amounts else "unknown"


def describe(entrants: Sequence[Entrant], earlier: Sequence[Record], at_once: int, cap: float | None) -> Iterator[str]:
    forecasts = [forecast(entrant, earlier) for entrant in entrants]
    trials = sum(each.trials for each in forecasts)
    at_once = max(1, min(at_once, trials))
    cost, tokens = _added([each.cost for each in forecasts]), _added([each.tokens for each in forecasts])
    time = _added([Range(each.seconds.low / at_once, each.seconds.high / at_once) for each in forecasts])
    yield f"Trials: {trials:,}"
    yield f"Cost: {_between(cost, words.money)}, for {_between(tokens, words.amount)} tokens"
    if cost and cap is not None and cost.high > cap:
        yield f"  --max-cost={cap:g} {'will likely' if cost.low > cap else 'may'} stop the run before its end"
    yield f"Time: {_between(time, words.duration)}, {at_once} at a time"
    yield from _reach([trial for entrant in entrants for trial in entrant.plan], earlier)
    for each in forecasts:
        price = _between(each.cost, words.money) if each.cost else "no price (set `prices` in codebench.toml)"
        yield f"{each.key.label}: {words.plural(each.trials, 'trial')}, {price}"
        yield f"  {each.basis}"


def _reach(plan: Sequence[Planned], earlier: Sequence[Record]) -> Iterator[str]:
    suites = grouped(plan, lambda trial: trial.suite)
    alpha = stats.ALPHA / max(1, len(set(map(group_of, plan))) - len(suites))
    for suite, trials in suites.items():
        tasks, attempts = {trial.task for trial in trials}, max(trial.attempt for trial in trials)
        flips, basis = _flips([each for each in earlier if each.suite == suite and each.task in tasks])
        yield f"Smallest gap: in {suite}, {unseen(len(tasks), flips / attempts, alpha)}"
        yield f"  {basis}"


def _flips(earlier: Sequence[Record]) -> tuple[float, str]:
    """Twice the variance among one agent's attempts at one task."""
    tried = (each for each in earlier if each.usage.tokens != 0)
    repeats = grouped(tried, lambda each: (group_of(each), each.task)).values()
    variances = [statistics.variance(float(each.verdict == "pass") for each in some) for some in repeats if some[1:]]
    if len(variances) < stats.FEWEST_TASKS:
        return _FLIPS, f"assumed that two attempts disagree on {_FLIPS:.0%} of tasks"
    flips = 2 * statistics.fmean(variances)
    return flips, f"in earlier runs, two attempts disagreed on {words.percent(flips)} of tasks"
