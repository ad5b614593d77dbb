"""The lists that come in. Each function gives the true grades of one list, in the order of arrival."""

import random

SIZE, LISTS = 160, 3


def shuffled(dice):
    return [dice.random() for _ in range(SIZE)]


def few_grades(dice):
    return dice.choices(dice.sample(range(6), 6), weights=[16, 8, 4, 2, 1, 1], k=SIZE)


def roughly_in_order(dice):
    direction = dice.choice([1, -1])
    return [direction * dice.gauss(place, 3) for place in range(SIZE)]


def a_few_strays(dice):
    direction, strays = dice.choice([1, -1]), dice.sample(range(SIZE), 10)
    return [direction * (dice.uniform(0, SIZE) if place in strays else place) for place in range(SIZE)]


def sorted_batches(dice):
    grades, ends = shuffled(dice), [0, *sorted(dice.sample(range(1, SIZE), 4)), SIZE]
    return [grade for batch in range(5) for grade in sorted(grades[ends[batch] : ends[batch + 1]])]


def taking_turns(dice):
    """Four sources, each of which drifts up or down in a band of its own."""
    bands, directions = dice.sample(range(4), 4), dice.choices([1, -1], k=4)
    return [1000 * bands[place % 4] + directions[place % 4] * dice.gauss(place, 3) for place in range(SIZE)]


BUDGETS = {
    shuffled: 2890,
    few_grades: 1070,
    roughly_in_order: 1255,
    a_few_strays: 1110,
    sorted_batches: 1335,
    taking_turns: 1050,
}
"""Questions for all LISTS lists of a kind together."""


def lists(kind, seed):
    dice = random.Random(f"{kind.__name__} {seed}")
    return [kind(dice) for _ in range(LISTS)]
