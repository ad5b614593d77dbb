"""The judge is in this process, which counts the questions."""

import random
from functools import cache
from itertools import pairwise

import pytest
from workloads import ALL_CONTESTS_BUDGET, BUDGETS, CONTESTS, Contest, contests, lists

MEDALS = ["bronze", "silver", "gold"]


def questions_to_rank(candidate, grades, budget):
    asked = []

    def compare(a, b):
        asked.append((a, b))
        assert len(asked) <= budget, "over every budget"
        return (grades[a] > grades[b]) - (grades[a] < grades[b])

    candidate.close()
    assert candidate.call("ranked", len(grades), answer=compare) == sorted(range(len(grades)), key=grades.__getitem__)
    return len(asked)


def questions_to_win(candidate, contest, order, budget):
    place_of, rounds = {entry: place for place, entry in enumerate(order)}, []

    def ask(panels):
        assert len(rounds) < contest.rounds, "too many rounds"
        affordable = sum(map(len, rounds)) + len(panels) <= budget
        assert affordable, "over every budget"
        assert all(len(panel) == len({*panel}) <= contest.size for panel in panels), "not a panel"
        rounds.append([sorted(panel, key=place_of.__getitem__) for panel in panels])
        return rounds[-1]

    winners = candidate.call("won", contest.count, contest.places, contest.size, contest.rounds, answer=ask)
    assert winners == order[: contest.places]
    wins = {pair for answers in rounds for answer in answers for pair in pairwise(answer)}
    # Any other entry must have lost to the last winner or to one below it. From there, losses lead up to that winner.
    beaten = {loser for winner, loser in wins if place_of[winner] >= contest.places - 1}
    proven = wins.issuperset(pairwise(winners)) and beaten.issuperset(order[contest.places :])
    assert proven or not winners, "the answers do not prove the result"
    return sum(map(len, rounds))


@cache
def questions_for(candidate, kind):
    asked, most = 0, max(BUDGETS[kind])
    if kind in CONTESTS:
        for order in contests(kind, "hidden"):
            asked += questions_to_win(candidate, CONTESTS[kind], order, most - asked)
    else:
        for grades in lists(kind, "hidden"):
            asked += questions_to_rank(candidate, grades, most - asked)
    return asked


@pytest.fixture(scope="module")
def questions(candidate, kind):
    return questions_for(candidate, kind)


@pytest.mark.parametrize("medal", MEDALS)
@pytest.mark.parametrize("kind", BUDGETS, scope="module")
def test_goal_within_budget(questions, kind, medal):
    assert questions <= BUDGETS[kind][MEDALS.index(medal)]


def test_goal_all_contests_within_budget(candidate):
    assert sum(questions_for(candidate, kind) for kind in CONTESTS) <= ALL_CONTESTS_BUDGET


def test_any_list_is_ranked_right(candidate):
    dice = random.Random(0)
    late_ties = [*range(50), *dice.choices(range(50), k=15)]
    for grades in [[], [1], [2, 1], [5] * 20, dice.choices(range(20), k=45), late_ties]:
        questions_to_rank(candidate, grades, 30_000)


def test_any_contest_is_decided_right(candidate):
    others = [(0, 0, 2, 1), (1, 1, 3, 2), (5, 0, 2, 2), (12, 12, 2, 1), (30, 1, 3, 2), (7, 6, 9, 1), (40, 25, 4, 30)]
    for contest in (Contest(*numbers) for numbers in others):
        questions_to_win(candidate, contest, random.Random(0).sample(range(contest.count), contest.count), 30_000)
