"""Seeded queries on seeded indexes, against a model that scores every document."""

import random

import pytest

WORDS = {"oak": 0.7, "elm": 0.5, "ash": 0.35, "fir": 0.2, "yew": 0.08, "box": 0.02, "bay": 0}
LISTS = ("And", "Or", "DisjunctionMax")
EVERY_KIND = (*LISTS, "Not", "AndNot", "Require", "AndMaybe")


def corpus(sizes, deleted_share, blocklimit):
    dice = random.Random(str(sizes))

    def text():
        times = {word: dice.choice([1] * 12 + [2, 2, 2, 3, 4, 6, 9]) for word in WORDS if dice.random() < WORDS[word]}
        return " ".join(["tree", *(word for word in times for _ in range(times[word]))])

    segments = [[text() for _ in range(size)] for size in sizes]
    return segments, [number for number in range(sum(sizes)) if dice.random() < deleted_share], blocklimit


WHOLE, WORN, LONG = corpus([150], 0, 4), corpus([70, 15, 60], 0.2, 3), corpus([2300], 0.05, 32)


def scores(documents, kind, boost, *parts):
    """By the number of each matching document."""
    if kind == "Term":
        return {number: words.count(parts[0]) * boost for number, words in documents.items() if parts[0] in words}
    inner = [scores(documents, *part) for part in parts]
    first, last = inner[0], inner[-1]
    if kind in LISTS:
        found = {number: [each[number] for each in inner if number in each] for number in documents}
        least, total = len(inner) if kind == "And" else 1, max if kind == "DisjunctionMax" else sum
        return {number: total(values) * boost for number, values in found.items() if len(values) >= least}
    if kind == "Not":
        return {number: 1 for number in documents if number not in first}
    if kind == "AndMaybe":
        return {number: score + last.get(number, 0) for number, score in first.items()}
    return {number: score for number, score in first.items() if (number in last) == (kind == "Require")}


def tree(dice, kinds, depth, boosts):
    if not depth:
        return ["Term", dice.choice(boosts), dice.choice(list(WORDS))]
    kind = dice.choice(kinds)
    count = dice.choice([1, 2, 2, 2, 3, 4]) if kind in LISTS else 1 if kind == "Not" else 2
    parts = [tree(dice, kinds, dice.randrange(depth), boosts) for _ in range(count)]
    return [kind, dice.choice(boosts) if kind in LISTS else 1, *parts]


def compare(replay, index, steps):
    segments, deleted, _ = index
    texts = [text for segment in segments for text in segment]
    documents = {number: text.split() for number, text in enumerate(texts) if number not in deleted}
    ranked = [sorted(scores(documents, *query).items(), key=lambda hit: (-hit[1], hit[0])) for query, _, _ in steps]
    replay(steps, [[len(hits), hits[: step[1]]] for hits, step in zip(ranked, steps, strict=True)], index)


def searches(kinds, depth, count, boosts=(1,), limits=(1, 3, 10, None)):
    dice = random.Random(str([kinds, depth]))
    return [[tree(dice, kinds, depth, boosts), dice.choice(limits), dice.random() < 0.3] for _ in range(count)]


def test_goal_terms_with_deletions(replay):
    compare(replay, WORN, searches([], 0, 30))


def test_boosted_terms_are_right(replay):
    compare(replay, WHOLE, searches([], 0, 60, boosts=(0.25, 2, 8)))


@pytest.mark.parametrize("kind", EVERY_KIND[1:])
def test_goal_one_kind(replay, kind):
    compare(replay, WORN, searches([kind], 2, 40))


@pytest.mark.parametrize("index", [WHOLE, WORN], ids=["whole", "worn"])
@pytest.mark.parametrize("kinds", [LISTS, EVERY_KIND], ids=["lists", "every-kind"])
def test_goal_nested_and_boosted(replay, kinds, index):
    compare(replay, index, searches(kinds, 4, 120, boosts=(1, 1, 0.5, 3)))


def test_goal_long_index(replay):
    compare(replay, LONG, searches(["Or", "Or", "And", "AndNot", "AndMaybe"], 3, 16, limits=(2, 10)))


def test_full_lists_of_terms_are_right(replay):
    compare(replay, WHOLE, searches([], 0, 10, limits=[None]))


@pytest.mark.parametrize("kind", ["Term", "And", "Or"])
def test_poor_hits_are_skipped(candidate, kind):
    texts = ["oak elm " * times for times in range(1, 13)] + ["oak elm"] * 400
    terms = [["Term", 1, "oak"], ["Term", 1, "elm"]]
    query = terms[0] if kind == "Term" else [kind, 1, *terms]
    assert 3 <= candidate.call("postings_scored", query, [[texts], [], 8]) < 200
