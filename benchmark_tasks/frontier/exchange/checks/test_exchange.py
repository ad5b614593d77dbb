"""Seeded commands, against a model."""

import random

import pytest
from model import Exchange

FEATURES = ["show", "stp", "tif", "post", "group", "stop", "peg", "amend", "auction", "band"]


def new_order(dice, number, features):
    def uses(feature, share):
        return feature in features and dice.random() < share

    sign = dice.choice([1, -1])
    order = {"op": "new", "id": number, "side": "buy" if sign > 0 else "sell", "qty": dice.randint(1, 12)}
    order["owner"] = dice.choice("abcd") if {"stp", "group"} & features else str(number)
    order["price"] = 100 + sign * dice.randint(-5, 3)
    if uses("show", 0.35):
        order["show"] = dice.randint(1, 4)
    if uses("stp", 0.8):
        order["stp"] = dice.choice(["new", "old", "both", "both"])
    if uses("group", 0.4):
        order["group"] = dice.choice("xy")
    if uses("peg", 0.2):
        order["peg"] = dice.randint(0, 2)
    elif uses("post", 0.1):
        order["post"] = True
    elif uses("tif", 0.35):
        order |= {"tif": dice.choice(["ioc", "fok", "fok"]), "price": 100 + sign * dice.randint(0, 5)}
    if "peg" not in order and uses("stop", 0.25):
        order["stop"] = 100 + sign * dice.randint(-1, 4)
    if "post" not in order and dice.random() < (0.5 if "peg" in order else 0.08):
        del order["price"]
    return order


def next_command(dice, number, features, model):
    roll, some = dice.random(), model.live.get(dice.choice([0, *model.live]))
    if number % 4 == 0:
        return {"op": "book"}
    if roll < 0.07:
        return {"op": "cancel", "id": some.id if some else number - 1}
    if roll < 0.22 and some and "amend" in features:
        price = dice.choice([some.price or 100, dice.randint(96, 104)])
        return {"op": "amend", "id": some.id, "qty": dice.choice([some.qty, dice.randint(1, 12)]), "price": price}
    if roll > (0.88 if model.in_auction else 0.96) and {"auction", "band"} & features:
        return {"op": "uncross" if model.in_auction != (dice.random() < 0.1) else "halt"}
    return new_order(dice, number, features)


def compare(replay, features, seed, sessions):
    dice, band = random.Random(seed), 3 if "band" in features else 1000
    for _ in range(sessions):
        model, commands, events = Exchange(100, band), [], []
        for number in range(1, 120):
            commands.append(next_command(dice, number, set(features), model))
            events.append(model.handle(commands[-1]))
        replay(commands, events, 100, band)


@pytest.mark.parametrize("feature", FEATURES)
def test_goal_one_feature(replay, feature):
    compare(replay, [feature], feature, 3)


@pytest.mark.parametrize("features", ["show stp tif group", "stop peg amend post", "show group stop auction band"])
def test_goal_several_features(replay, features):
    compare(replay, features.split(), features, 12)


@pytest.mark.parametrize("seed", range(3))
def test_goal_all_features(replay, seed):
    compare(replay, FEATURES, seed, 25)
