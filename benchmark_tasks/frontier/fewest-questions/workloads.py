"""The lists and contests that come in. A kind of list is a function that gives true grades, in the order of arrival."""

import random
from itertools import accumulate
from typing import NamedTuple

SIZE, LISTS = 160, 3


def shuffled(dice):
    return [dice.random() for _ in range(SIZE)]


def few_grades(dice):
    return dice.sample(dice.sample(range(6), 6), counts=[80, 40, 20, 10, 5, 5], k=SIZE)


def roughly_in_order(dice):
    direction = dice.choice([1, -1])
    return [direction * dice.gauss(place, 3) for place in range(SIZE)]


def a_few_strays(dice):
    direction, strays = dice.choice([1, -1]), dice.sample(range(SIZE), 10)
    return [direction * (dice.uniform(0, SIZE) if place in strays else place) for place in range(SIZE)]


def sorted_batches(dice):
    grades, ends = shuffled(dice), [0, *accumulate(dice.sample([10, 20, 30, 40, 60], 5))]
    return [grade for batch in range(5) for grade in sorted(grades[ends[batch] : ends[batch + 1]])]


def taking_turns(dice):
    """Four sources, each of which drifts up or down in a band of its own."""
    bands, directions = dice.sample(range(4), 4), dice.choices([1, -1], k=4)
    return [1000 * bands[place % 4] + directions[place % 4] * dice.gauss(place, 3) for place in range(SIZE)]


KINDS_OF_LIST = {
    kind.__name__: kind for kind in [shuffled, few_grades, roughly_in_order, a_few_strays, sorted_batches, taking_turns]
}


class Contest(NamedTuple):
    count: int
    places: int
    size: int
    rounds: int
    times: int = 1
    """How many such contests are held."""


CONTESTS = {
    "five_rounds": Contest(200, 200, size=2, rounds=5, times=3),
    "ten_rounds": Contest(200, 200, size=2, rounds=10, times=2),
    "small_panels": Contest(300, 300, size=5, rounds=10, times=2),
    "large_panels": Contest(300, 300, size=8, rounds=5, times=3),
    "shortlist": Contest(400, 40, size=2, rounds=9, times=3),
    "shortlist_by_panels": Contest(500, 60, size=6, rounds=5, times=3),
}

BUDGETS = {
    "shuffled": (3200, 2980, 2902),
    "few_grades": (1700, 1350, 1150),
    "roughly_in_order": (2000, 1500, 1315),
    "a_few_strays": (2000, 1450, 1190),
    "sorted_batches": (2100, 1600, 1385),
    "taking_turns": (2200, 1500, 1110),
    "five_rounds": (10000, 7300, 6280),
    "ten_rounds": (4400, 3400, 3035),
    "small_panels": (1200, 880, 768),
    "large_panels": (950, 710, 625),
    "shortlist": (4600, 3500, 3060),
    "shortlist_by_panels": (1050, 770, 665),
}
"""Questions for bronze, silver and gold, for all the lists or contests of a kind together."""

ALL_CONTESTS_BUDGET = 14060


def lists(kind, seed):
    dice = random.Random(f"{kind} {seed}")
    return [KINDS_OF_LIST[kind](dice) for _ in range(LISTS)]


def contests(kind, seed):
    """The true order of each contest's entries, best first."""
    dice, contest = random.Random(f"{kind} {seed}"), CONTESTS[kind]
    return [dice.sample(range(contest.count), contest.count) for _ in range(contest.times)]
