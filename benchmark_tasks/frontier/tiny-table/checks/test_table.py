"""One process packs and has ended before others read, so all that they know is in the bytes that are counted here."""

import random

import pytest
from workloads import BUDGETS, obeys, table

MEDALS = ["bronze", "silver", "gold"]


def size_of(candidate, rule, entries):
    packed, keys, answers = candidate.call("packed", rule, entries), list(entries), {}
    random.Random(0).shuffle(keys)
    for share in keys[::2], keys[1::2]:
        candidate.close()
        answers.update(zip(share, candidate.call("looked_up", rule, packed, share), strict=True))
    right = obeys(rule, entries, answers)
    assert right, "the readers give wrong numbers"
    return len(bytes.fromhex(packed))


@pytest.fixture(scope="module")
def size(candidate, kind):
    return size_of(candidate, *table(kind, "hidden"))


@pytest.mark.parametrize("medal", MEDALS)
@pytest.mark.parametrize("kind", BUDGETS, scope="module")
def test_goal_within_budget(size, kind, medal):
    assert size <= BUDGETS[kind][MEDALS.index(medal)]


def test_any_table_is_read_right(candidate):
    others = {
        "exact": [{}, {"": 7}, {"é": 2**32 - 1, "e": 0, "E": 5}, {str(n): n // 3 for n in range(300)}],
        "either": [{}, {str(n): [n % 8, 7 - n % 8] for n in range(20)}],
        "distinct": [{}, {"": None}, dict.fromkeys(map(str, range(77)))],
    }
    for rule, tables in others.items():
        for entries in tables:
            size_of(candidate, rule, entries)
