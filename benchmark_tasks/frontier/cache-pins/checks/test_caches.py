"""Seeded calls, against a model."""

import random

import pytest
from model import Model

KINDS = ["FIFOCache", "LFUCache", "LRUCache", "TTLCache", "TLRUCache"]
USUAL = ["setitem"] * 6 + ["getitem", "get", "contains", "delitem", "pop", "setdefault", "update", "popitem", "look"]
PINS = ["pin", "pin", "pin", "unpin", "unpin", "unpin", "resize"]


def step(dice, names, keys, size):
    name, wait = dice.choice(names if dice.random() < 0.99 else ["clear"]), dice.choice([0, 0, 0, 1, 2])

    def pair():
        return [dice.choice(keys), 4 * dice.randrange(250) + (dice.randrange(4) if size is None else size - 1)]

    if name == "atomic":
        return [wait, name, [step(dice, names, keys, size) for _ in range(dice.randint(1, 5))], dice.random() < 0.6]
    if name in ("setitem", "setdefault"):
        return [wait, name, *pair()]
    if name in ("popitem", "look", "clear", "reload"):
        return [wait, name]
    return [wait, name, {"update": [pair(), pair(), pair()], "resize": dice.randint(3, 14)}.get(name, pair()[0])]


def compare(replay, kind, names, keys="abcdefg", listens=True, size=None):
    dice, model = random.Random(kind), Model(kind, listens)
    steps, expected = [step(dice, names, keys, size) for _ in range(1500)], []
    for each in steps:
        expected.append([model.take(*each), model.heard])
        model.heard = []
    replay(steps, expected, kind, listens)


@pytest.mark.parametrize("kind", KINDS)
def test_goal_pins_and_room(replay, kind):
    compare(replay, kind, [*USUAL, *PINS, "reload"], listens=False)


@pytest.mark.parametrize("kind", KINDS)
def test_goal_listener(replay, kind):
    compare(replay, kind, [*USUAL, *PINS], "abcdeyz")


@pytest.mark.parametrize("kind", KINDS)
def test_goal_atomic(replay, kind):
    compare(replay, kind, [*USUAL, *PINS, "atomic", "atomic"], "abcdeyz")


@pytest.mark.parametrize("kind", KINDS)
def test_eviction_is_unchanged(candidate, replay, kind):
    compare(replay, kind, USUAL, listens=False, size=3)
    assert candidate.call("seen_by_a_subclass", kind) == [["a", 1], ["b", 2], ["c", 3]]
