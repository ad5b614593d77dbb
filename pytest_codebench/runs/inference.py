"""Intervals for two agents on the same tasks, and how many tasks it takes to tell them apart.

`alpha` is always the two-sided risk. A one-sided bound at 5% is an end of the interval at 10%.
"""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist

from pydantic import BaseModel

POWER = 0.8
"""A gap counts as visible if this share of runs would show it."""

_SKEW = 1.1
"""Costs have a long tail. In simulations, the plain jackknife interval covered 93 to 94% where it should cover 95%."""


class Estimate(BaseModel, frozen=True):
    value: float
    interval: tuple[float, float]

    @property
    def low(self) -> float:
        return self.interval[0]

    @property
    def high(self) -> float:
        return self.interval[1]


def difference(changes: Sequence[float], weights: Sequence[float], alpha: float) -> Estimate | None:
    """The weighted mean of each task's change, from -1 to 1.

    One task wholly won and one wholly lost are added, as in Bonett and Price's interval for paired proportions.
    Without them, ten tasks that happen to agree would rule out any difference at all.
    """
    if not changes:
        return None
    tasks = list(zip(changes, weights, strict=True))
    won = sum(change * weight for change, weight in tasks)
    typical = sum(weight**2 for weight in weights) / sum(weights)
    whole = sum(weights) + 2 * typical
    middle, value = won / whole, won / sum(weights)
    squares = sum((weight * (change - middle)) ** 2 for change, weight in (*tasks, (1, typical), (-1, typical)))
    half = student(alpha, round(whole / typical) - 1) * math.sqrt(squares) / whole
    return _estimate(value, max(-1, middle - half), min(1, middle + half))


def ratio(before: Sequence[float], after: Sequence[float], alpha: float) -> Estimate | None:
    """The ratio of two totals, with a jackknife interval for its logarithm. None if one task holds all of a total."""
    size, old, new = len(before), math.fsum(before), math.fsum(after)
    if old and not new:
        return _estimate(0, 0, 0)
    if not old or max(before) >= old or max(after) >= new:
        return None
    pairs = list(zip(before, after, strict=True))
    without_each = [math.log((new - b) / (old - a)) for a, b in pairs]
    middle = math.fsum(without_each) / size
    error = math.sqrt(sum((each - middle) ** 2 for each in without_each) * (size - 1) / size)
    # A few dear tasks can be most of the bill, and then the sample is only as large as they are many.
    effective = 4 / sum((a / old + b / new) ** 2 for a, b in pairs)
    factor = math.exp(min(student(alpha, max(1, round(effective) - 1)) * error * _SKEW, 20))
    return _estimate(new / old, new / old / factor, new / old * factor)


def _estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 9), interval=(round(min(low, value), 9), round(max(high, value), 9)))


def tasks_needed(gap: float, noise: float, alpha: float) -> int:
    """To show a gap that comes from whole tasks won, by Connor's formula for McNemar's test.

    `noise` is the variance of a task's change between equal agents: for one attempt, the share of tasks that flip.
    """
    flips = gap + (1 - gap) * noise
    z = NormalDist().inv_cdf
    needed = ((z(1 - alpha / 2) * math.sqrt(flips) + z(POWER) * math.sqrt(max(0, flips - gap**2))) / gap) ** 2
    return math.ceil(max(needed + 1 / gap, fewest_tasks(alpha)))  # The exact test needs about one flip more.


def smallest_gap(tasks: int, noise: float, alpha: float) -> float | None:
    """In whole points. None if so few tasks can show none."""
    gaps = (points / 100 for points in range(1, 101))
    return next((gap for gap in gaps if tasks_needed(gap, noise, alpha) <= tasks), None)


def fewest_tasks(alpha: float) -> int:
    """With fewer, not even a change in every task is significant."""
    return math.floor(math.log2(2 / alpha)) + 1


@cache
def student(alpha: float, freedom: int) -> float:
    """The t that Student's distribution exceeds, on either side, with chance `alpha`."""
    freedom = min(freedom, 500)  # More changes only the third digit.
    low, high = 0.0, math.pi / 2
    for _ in range(40):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < 1 - alpha else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _within(angle: float, freedom: int) -> float:
    """The chance of |t| < sqrt(freedom) * tan(angle): the integral of cos^(freedom - 1), by its reduction formula."""
    part, whole = (angle, math.pi / 2) if freedom % 2 else (math.sin(angle), 1.0)
    for power in range(3 - freedom % 2, freedom, 2):
        part = (math.cos(angle) ** (power - 1) * math.sin(angle) + (power - 1) * part) / power
        whole *= (power - 1) / power
    return part / whole
