"""Seeded searches on seeded indexes, against a model that scores every document."""

import random

import model
import pytest
from model import query

WORDS = {"oak": 0.7, "elm": 0.5, "ash": 0.35, "oaks": 0.2, "elk": 0.15, "yew": 0.08, "ashen": 0.02, "bay": 0}
BRANDS = ["acme", "acorn", "birch", "zed"]
NUMBERS = {
    "price": [-(2**31), 3 - 2**31, -17, 0, 1, 15, 16, 255, 256, 4100, 2**31 - 9, 2**31 - 1],
    "stock": [0, 0, 1, 5, 15, 16, 40, 250, 255],
}
FIELDS = ["colour", "brand", "price", "stock"]
LISTS = ("And", "Or", "DisjunctionMax")
BOOLEAN = (*LISTS, "Not", "AndNot", "Require", "AndMaybe")
BRANCHES = (*BOOLEAN, "minmatch", "tiebreak", "Otherwise", "ConstantScoreQuery")
LEAVES = ("Term", "Phrase", "Prefix", "Wildcard", "TermRange", "FuzzyTerm", "NumericRange", "Every")
OPTIONS = ("filter", "mask", "sortedby", "reverse", "collapse", "groupedby")


def term(word, **settings):
    return query("Term", "text", word, **settings)


def product(dice, sku, branded=0.8, text=None):
    counts = {word: dice.choice([1] * 12 + [2, 2, 2, 3, 4, 6, 9]) for word in WORDS if dice.random() < WORDS[word]}
    words = ["tree", *(word for word in counts for _ in range(counts[word]))]
    dice.shuffle(words)
    document = {"sku": str(sku), "text": text or " ".join(words), "colour": dice.choice(["red", "tan", "blue"])}
    document |= {field: dice.choice(values) for field, values in NUMBERS.items()}
    return document | ({"brand": dice.choice(BRANDS)} if dice.random() < branded else {})


def segments(sizes, deleted=0, branded=(0.8,) * 9):
    dice = random.Random(str(sizes))
    commits = [
        {"add": [product(dice, f"{part}-{number}", branded[part]) for number in range(size)]}
        for part, size in enumerate(sizes)
    ]
    return [*commits, {"delete": dice.sample(sorted(model.live_after(commits)), deleted)}]


def history(length, **settings):
    dice, commits = random.Random(length), segments([30, 8])
    for _ in range(length):
        skus = dice.sample(sorted(model.live_after(commits)), 4)
        update = [product(dice, sku) for sku in (*skus[:2], f"new-{len(commits)}")]
        commits.append({"delete": skus[2:], "update": update, **settings})
    return commits


def with_texts(*parts):
    dice = random.Random(0)
    return [
        {"add": [product(dice, f"{part}-{number}", text=text) for number, text in enumerate(texts)]}
        for part, texts in enumerate(parts)
    ]


DULL = ["oak elm ash"] * 120
TOGETHER = ["oak elm ash " * times for times in range(12, 24)]
APART = ["oak elm ash " + f"{word} " * times for times in (22, 21, 20) for word in ("oak", "elm", "ash")]
STUFFED = ["oak " * times + "elm" for times in (3, 4, 5, 9, 1, 2, 1, 1, 1, 257, 1, 1, 2, 1, 1, 1, 512, 1, 1, 2, 300)]

# The commits, and the block limit.
INDEXES = {
    "whole": (segments([120]), 4),
    "worn": (segments([50, 6, 45], deleted=20), 3),
    "long": (segments([2150], deleted=5), 32),
    "unbranded": (segments([8, 20, 8, 20], branded=[0, 1, 0, 1]), 4),
    "no-brands": (segments([12], branded=[0]), 4),
    "updated": (history(4), 4),
    "merged": (history(7, merge=True), 4),
    "optimized": ([*segments([20, 15], deleted=4), {"optimize": True}], 4),
    "stuffed": (with_texts(STUFFED), 4),
    "phrases": (with_texts(["oak elm"] + ["oak elm oak elm"] * 3 + DULL[:4] + ["elm elm elm oak oak oak"] * 2), 4),
    "rising": (with_texts(TOGETHER + DULL * 2), 8),
    "falling": (with_texts(TOGETHER[::-1] + DULL * 2), 8),
    "apart": ([*with_texts(APART + DULL, DULL), {"delete": ["0-30", "1-7"]}], 8),
    "cleaned": (
        [
            *with_texts(["yew oak", "oak", "elm"], ["oak", "elm"], ["oak elm", "elm"]),
            {"query": query("Otherwise", term("yew"), term("oak"))},
        ],
        4,
    ),
}


@pytest.fixture(scope="module")
def index(candidate):
    """Has the solution build an index, and gives its live documents by their numbers."""
    built = {}

    def documents_of(name):
        if (name, candidate.process) not in built:
            commits, blocklimit = INDEXES[name]
            numbers = candidate.call("build", name, commits, blocklimit, name in ("rising", "falling", "apart"))
            live = model.live_after(commits)
            assert sorted(sku for sku, _ in numbers) == sorted(live), "the wrong documents are live"
            built[name, candidate.process] = {number: live[sku] for sku, number in numbers}
        return built[name, candidate.process]

    return documents_of


@pytest.fixture(scope="module")
def compare(index, replay):
    def compare(name, steps):
        documents = index(name)
        for start in range(0, len(steps), 4):  # A few at a time, so that a wrong solution fails quickly.
            some = steps[start : start + 4]
            replay(some, [model.search(documents, *step) for step in some], name)

    return compare


def leaf(dice, kind, boost):
    field = dice.choice(["text", "text", "brand"])
    word, other = dice.choices(list(WORDS) if field == "text" else BRANDS, k=2)
    ends = {"startexcl": dice.random() < 0.4, "endexcl": dice.random() < 0.4}
    if kind == "Term":
        return term(dice.choice(list(WORDS)), boost=boost)
    if kind == "Phrase":
        words = dice.choices(list(WORDS)[:4], k=dice.choice([2, 2, 3]))
        return query(kind, "text", words, slop=dice.choice([1, 1, 2, 3]), boost=boost)
    if kind == "Prefix":
        return query(kind, field, word[: dice.randrange(5)], boost=boost)
    if kind == "Wildcard":
        return query(kind, field, dice.choice([word, word[:2] + "?", "*" + word[-1], word[0] + "*?", "*"]), boost=boost)
    if kind == "TermRange":
        return query(kind, field, dice.choice([word, word, None]), dice.choice([other, None]), boost=boost, **ends)
    if kind == "FuzzyTerm":
        settings = {"maxdist": dice.choice([1, 2]), "prefixlength": dice.choice([0, 1, 2, 4])}
        return query(kind, "text", dice.choice(["oka", "el", "ashe", "oak", "yaw"]), boost=boost, **settings)
    if kind == "NumericRange":
        field = dice.choice(list(NUMBERS))
        return query(kind, field, *dice.choices([*NUMBERS[field], None, None], k=2), boost=boost, **ends)
    return query("Every", *dice.choice([[], ["brand"]]), boost=boost)


def tree(dice, branches, leaves, depth, boosts):
    boost = dice.choice(boosts)
    if not depth:
        return leaf(dice, dice.choice(leaves), boost)
    kind = dice.choice(branches)
    parts = [tree(dice, branches, leaves, dice.randrange(depth), boosts) for _ in range(4)]
    some = parts[: dice.choice([1, 2, 2, 2, 3, 4])]
    if kind in LISTS:
        return query(kind, some, boost=boost)
    if kind == "minmatch":
        return query("Or", some, minmatch=dice.choice([1, 2, 2, 3]), boost=boost)
    if kind == "tiebreak":
        return query("DisjunctionMax", some, tiebreak=dice.choice([0.25, 0.5]), boost=boost)
    if kind == "Not":
        return query(kind, parts[0], boost=boost)
    return query(kind, parts[0], score=2 * boost) if kind == "ConstantScoreQuery" else query(kind, *parts[:2])


def option(dice, name):
    if name in ("filter", "mask"):
        numbers = dice.sample(range(60), dice.choice([0, 30, 30]))
        return {name: numbers if dice.random() < 0.3 else tree(dice, LISTS, ["Term"], dice.randrange(2), [1])}
    if name == "sortedby":
        return {name: [[field, dice.random() < 0.5] for field in dice.sample(FIELDS, dice.choice([1, 2]))]}
    if name == "collapse":
        return {name: dice.choice(FIELDS), "collapse_limit": dice.choice([1, 1, 2, 3])}
    return {name: name == "reverse" or dice.choice(FIELDS)}


def searches(count, branches=(), leaves=("Term",), depth=0, boosts=(1,), options=(), limits=(1, 3, 10, None)):
    dice, steps = random.Random(str([branches, leaves, depth, options])), []
    for _ in range(count):
        chosen = {"limit": dice.choice(limits), "terms": dice.random() < 0.3}
        for name in options:
            if dice.random() < 2 / len(options):
                chosen |= option(dice, name)
        steps.append([tree(dice, branches, leaves, depth, boosts), chosen])
    return steps


BOOSTS = (1, 1, 0.5, 3)


def test_boosted_terms_are_right(compare):
    compare("whole", searches(40, boosts=(0.25, 2, 8)))


@pytest.mark.parametrize("kind", ["Term", "Prefix", "Wildcard", "TermRange", "FuzzyTerm", "NumericRange"])
def test_goal_leaf(compare, kind):
    compare("worn", searches(60, leaves=[kind], boosts=BOOSTS))


@pytest.mark.parametrize("kind", BRANCHES[1:])
def test_goal_branch(compare, kind):
    compare("worn", searches(28, [kind], depth=2, boosts=BOOSTS))


@pytest.mark.parametrize("name", ["whole", "worn"])
def test_goal_nested_terms(compare, name):
    compare(name, searches(90, BOOLEAN, depth=4, boosts=BOOSTS))


def test_goal_nested_phrases(compare):
    compare("whole", searches(30, BOOLEAN, ["Term", "Phrase"], 2, BOOSTS))


def test_goal_phrase_after_poor_hits(compare):
    compare("phrases", [[query("Phrase", "text", ["oak", "elm"]), {"limit": 1}]])


def test_goal_every_query(compare):
    compare("worn", searches(40, BRANCHES, LEAVES, 3, BOOSTS))


def test_goal_long_index(compare):
    compare("worn", searches(10))  # Spares a wrong solution the slow build of the long one.
    compare("long", searches(6, ["Or", "Or", "And", "AndNot", "AndMaybe"], depth=3, limits=(2, 10)))


def test_goal_stuffed_texts(compare):
    trees = [term("oak"), query("And", [term("oak"), term("elm")])]
    compare("stuffed", [[tree, {"limit": limit}] for tree in trees for limit in (1, 2, 3)])


@pytest.mark.parametrize("options", ["filter mask", "collapse", "collapse filter", "collapse sortedby groupedby"])
def test_goal_options(compare, options):
    compare("whole", searches(40, options=options.split()))


def test_goal_every_option(compare):
    compare("worn", searches(70, BRANCHES, LEAVES, 1, BOOSTS, OPTIONS))


def test_goal_segments_without_brands(compare):
    for name in ("unbranded", "no-brands"):
        compare(name, searches(30, leaves=["Every"], options=["sortedby", "groupedby"]))


@pytest.mark.parametrize("name", ["updated", "merged", "optimized"])
def test_goal_after_changes(compare, name):
    compare(name, searches(20, leaves=["Every"], options=["sortedby", "groupedby"]))


def test_goal_deleting_by_query(index):
    assert len(index("cleaned")) == 6


def test_goal_filters_that_look_alike(compare):
    words = [term("oak"), term("elm"), term("ash")]
    filters = [query("Phrase", "text", ["oak", "elm"], slop=slop) for slop in (1, 3)]
    filters += [query("FuzzyTerm", "text", "elk", prefixlength=length) for length in (3, 1)]
    filters += [query("Or", words, minmatch=least) for least in (0, 2, 3)]
    filters += [query("Not", inner) for inner in filters]
    compare("whole", [[term("tree"), {"limit": 5, "filter": inner}] for inner in filters])


def test_a_repeated_filter_is_not_read_again(candidate, index):
    index("whole")
    options = {"limit": 3, "filter": query("Prefix", "brand", "ac")}
    costs = [candidate.call("cost", term("oak"), options, "whole") for _ in range(2)]
    assert "brand" not in costs[1]["fields"]


OAK, ELM, ASH = term("oak"), term("elm"), term("ash")
QUICK = {
    "term": [OAK, term("oak", boost=3)],
    "and": [query("And", [OAK, ELM]), query("And", [OAK, ELM, ASH], boost=0.5)],
    "or": [query("Or", [OAK, ELM]), query("Or", [OAK, ELM, ASH]), query("DisjunctionMax", [OAK, ELM, ASH])],
    "nested": [
        query("AndMaybe", OAK, query("Or", [ELM, term("ash", boost=2)])),
        query("AndNot", query("Require", query("Or", [OAK, ELM]), ASH), term("bay")),
        query("Or", [query("Phrase", "text", ["oak", "elm"]), ASH]),
    ],
}


def check_quick(candidate, index, name, tree, **options):
    documents, options = index(name), {"limit": 3, **options}
    cost = candidate.call("cost", tree, options, name)
    assert cost["hits"] == model.search(documents, tree, options)["hits"]
    words = sum(word in str(tree) for word in ("oak", "elm", "ash"))
    assert 3 <= cost["scored"] < words * len(documents) / 4, f"{tree} on the {name} index"


@pytest.mark.parametrize("kind", ["term", "and", "or"])
def test_poor_hits_are_skipped(candidate, index, kind):
    check_quick(candidate, index, "rising", QUICK[kind][0])


@pytest.mark.parametrize("kind", QUICK)
def test_goal_poor_hits_are_skipped(candidate, index, kind):
    for tree in QUICK[kind]:
        check_quick(candidate, index, "falling", tree)
        check_quick(candidate, index, "apart", tree)
        check_quick(candidate, index, "rising", tree, filter=query("Every", "brand"))
