"""The formulas. The task is the unit: attempts at one task are not independent."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

ALPHA = 0.05
FEWEST_TASKS = 6
"""With fewer tasks than this, no outcome at all has a two-sided p below ALPHA."""
FEWEST_TO_LOSE = 5
"""Likewise, a one-sided p."""

_Z = 1.959963984540054
_EXACT_UP_TO = 60


def wilson(rate: float, size: float) -> tuple[float, float]:
    """The 95% score interval."""
    pull = _Z**2 / size
    middle = (rate + pull / 2) / (1 + pull)
    half = _Z * math.sqrt(rate * (1 - rate) / size + pull / (4 * size)) / (1 + pull)
    return (0.0 if rate == 0 else middle - half, 1.0 if rate == 1 else middle + half)


def interval(tasks: Sequence[tuple[int, int]]) -> tuple[float, float] | None:
    """For each task its passes and attempts. Repeats add to the sample only as far as they differ from each other."""
    trials = sum(attempts for _, attempts in tasks)
    if not trials:
        return None
    rate = sum(passes for passes, _ in tasks) / trials
    if rate in (0, 1) or len(tasks) in (1, trials):
        return wilson(rate, len(tasks))
    free = len(tasks) - 1
    variance = sum((passes - rate * attempts) ** 2 for passes, attempts in tasks) / trials**2 * len(tasks) / free
    effective = min(rate * (1 - rate) / variance, trials) if variance else trials
    # The variance is itself estimated from few tasks, so widen as Student's t does (by its series in 1 / free).
    widening = 1 + (_Z**2 + 1) / (4 * free) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * free**2)
    return wilson(rate, max(effective / widening**2, len(tasks)))


def pass_at(k: int, passes: int, attempts: int) -> float:
    """The chance that at least one of k attempts passes."""
    return 1 - pass_all(k, attempts - passes, attempts)


def pass_all(k: int, passes: int, attempts: int) -> float:
    """The chance that all of k attempts pass: pass^k."""
    if not 0 < k <= attempts:
        raise ValueError(f"k must be from 1 to the number of attempts ({attempts}), not {k}")
    return math.comb(passes, k) / math.comb(attempts, k)


def paired_p(differences: Iterable[float]) -> float:
    """Two-sided: how often random signs give a sum as far from zero. For pass or fail, this is McNemar's exact test."""
    steps = [int(math.copysign(max(1, round(abs(each) * 100)), each)) for each in differences if each]
    if len(set(map(abs, steps))) <= 1:
        fewer = min(sum(step > 0 for step in steps), sum(step < 0 for step in steps))
        return min(1.0, 2 * sum(math.comb(len(steps), k) for k in range(fewer + 1)) / (1 << len(steps)))
    if len(steps) > _EXACT_UP_TO:
        return math.erfc(abs(sum(steps)) / math.sqrt(2 * sum(step**2 for step in steps)))
    ways = Counter({0: 1})
    for step in steps:
        ways.update({total + abs(step): count for total, count in ways.items()})
    smaller_side = (sum(map(abs, steps)) - abs(sum(steps))) // 2
    return min(1.0, 2 * sum(count for total, count in ways.items() if total <= smaller_side) / (1 << len(steps)))


def paired_p_worse(differences: Sequence[float]) -> float:
    """One-sided, for a drop. Where there is none, it is only said to be large."""
    return paired_p(differences) / 2 if sum(differences) < 0 else 1.0


def mean(values: Iterable[float | None]) -> float | None:
    """Unknown if there is no value, or one of them is unknown."""
    listed = list(values)
    whole = total(listed)
    return round(whole / len(listed), 9) if listed and whole is not None else None


def total(values: Iterable[float | None]) -> float | None:
    listed = list(values)
    return None if None in listed else math.fsum(filter(None, listed))


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


def difference(after: float | None, before: float | None) -> float | None:
    return None if after is None or before is None else round(after - before, 9)
