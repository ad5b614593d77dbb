"""The judge is in this process, which counts the questions."""

import random

import pytest
from workloads import BUDGETS, lists


def questions_for(candidate, grades, budget):
    asked = []

    def compare(a, b):
        asked.append((a, b))
        assert len(asked) <= budget, "over budget"
        return (grades[a] > grades[b]) - (grades[a] < grades[b])

    assert candidate.call("ranked", len(grades), answer=compare) == sorted(range(len(grades)), key=grades.__getitem__)
    return len(asked)


@pytest.mark.parametrize("kind", BUDGETS, ids=lambda kind: kind.__name__)
def test_goal_within_budget(candidate, kind):
    left = BUDGETS[kind]
    for grades in lists(kind, "hidden"):
        candidate.close()
        left -= questions_for(candidate, grades, left)


def test_any_list_is_ranked_right(candidate):
    dice = random.Random(0)
    late_ties = [*range(130), *dice.choices(range(130), k=30)]
    for grades in [[], [1], [2, 1], [5] * 20, dice.choices(range(20), k=45), late_ties]:
        candidate.close()
        questions_for(candidate, grades, 30_000)
