"""One process packs and has ended before another reads, so all that it knows is in the bytes that are counted here."""

import random

import pytest
from workloads import BUDGETS, table


def size_of(candidate, entries):
    packed = candidate.call("packed", entries)
    candidate.close()
    keys = random.Random(0).sample(list(entries), min(len(entries), 1000))
    right = candidate.call("looked_up", packed, keys) == [entries[key] for key in keys]
    assert right, "the reader gives wrong numbers"
    return len(bytes.fromhex(packed))


@pytest.mark.parametrize("kind", BUDGETS)
def test_goal_within_budget(candidate, kind):
    size = size_of(candidate, table(kind, "hidden"))
    assert size <= BUDGETS[kind]


def test_any_table_is_read_right(candidate):
    pairs = {str(n): n // 3 for n in range(300)}
    for entries in [{}, {"": 0}, {"é": 2**32 - 1, "e": 0}, dict.fromkeys("abcdef", 7), pairs]:
        size_of(candidate, entries)
