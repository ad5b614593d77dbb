"""The prompt's rules, by scoring every document."""

from fnmatch import fnmatchcase
from functools import cache


def query(kind, *parts, **settings):
    return {"kind": kind, "parts": parts, "settings": settings}


@cache
def distance(one, other):
    if not one or not other:
        return len(one) + len(other)
    replaced = distance(one[1:], other[1:]) + (one[0] != other[0])
    return min(replaced, distance(one[1:], other) + 1, distance(one, other[1:]) + 1)


def in_range(value, start, end, startexcl=False, endexcl=False):
    above = start is None or value > start or (value == start and not startexcl)
    return above and (end is None or value < end or (value == end and not endexcl))


def is_near(word, text, maxdist=1, prefixlength=1):
    return word.startswith(text[:prefixlength]) and distance(word, text) <= maxdist


VALUE_TESTS = {
    "Prefix": str.startswith,
    "Wildcard": fnmatchcase,
    "TermRange": in_range,
    "NumericRange": in_range,
    "FuzzyTerm": is_near,
    "Every": lambda value: True,
}


def has_phrase(words, phrase, slop=1):
    places = [place for place, word in enumerate(words) if word == phrase[0]]
    for wanted in phrase[1:]:
        reach = {place + step for place in places for step in range(1, slop + 1)}
        places = [place for place in reach if place < len(words) and words[place] == wanted]
    return bool(places)


def leaf_score(document, kind, field="sku", *parts, **settings):
    if field not in document:
        return 0
    values = document["text"].split() if field == "text" else [document[field]]
    if kind == "Term":
        return values.count(parts[0])
    if kind == "Phrase":
        return has_phrase(values, parts[0], **settings) * sum(map(values.count, parts[0]))
    return int(any(VALUE_TESTS[kind](value, *parts, **settings) for value in values))


def list_score(kind, values, length, minmatch=0, tiebreak=0):
    if len(values) < (length if kind == "And" else max(1, minmatch)):
        return 0
    return max(values) + tiebreak * (sum(values) - max(values)) if kind == "DisjunctionMax" else sum(values)


def scores(documents, tree):
    """By the number of each matching document."""
    kind, parts, settings = tree["kind"], tree["parts"], dict(tree["settings"])
    boost = settings.pop("boost", 1)
    if kind in ("Term", "Phrase", *VALUE_TESTS):
        every = {number: leaf_score(document, kind, *parts, **settings) for number, document in documents.items()}
    elif kind in ("And", "Or", "DisjunctionMax"):
        inner = [scores(documents, part) for part in parts[0]]
        found = {number: [part[number] for part in inner if number in part] for number in documents}
        every = {number: list_score(kind, values, len(inner), **settings) for number, values in found.items()}
    elif kind == "Not":
        every = dict.fromkeys(documents.keys() - scores(documents, parts[0]).keys(), 1)
    elif kind == "ConstantScoreQuery":
        every = dict.fromkeys(scores(documents, parts[0]), settings["score"])
    else:
        every = pair_scores(kind, scores(documents, parts[0]), scores(documents, parts[1]))
    return {number: score * boost for number, score in every.items() if score}


def pair_scores(kind, first, second):
    if kind == "Otherwise":
        return first or second
    if kind == "AndMaybe":
        return {number: score + second.get(number, 0) for number, score in first.items()}
    return {number: score for number, score in first.items() if (number in second) == (kind == "Require")}


def live_after(commits):
    """By sku."""
    live = {}
    for commit in commits:
        for sku in scores(live, commit["query"]) if "query" in commit else commit.get("delete", []):
            live.pop(sku, None)
        live |= {document["sku"]: document for document in commit.get("update", []) + commit.get("add", [])}
    return live


def search(documents, tree, options):
    def value(number, field):
        return documents[number].get(field, "")

    found = scores(documents, tree)
    numbers = sorted(found)
    for name in {"filter", "mask"} & set(options):
        named = options[name] if isinstance(options[name], list) else scores(documents, options[name])
        numbers = [number for number in numbers if (number in named) == (name == "filter")]

    if "sortedby" not in options:
        numbers.sort(key=found.get, reverse=True)
    for field, reverse in reversed(options.get("sortedby", [])):
        numbers.sort(key=lambda number, field=field: value(number, field), reverse=reverse)
    if "reverse" in options:
        numbers.reverse()

    if "collapse" in options:
        keys = [value(number, options["collapse"]) for number in numbers]
        kept = [key == "" or keys[:place].count(key) < options["collapse_limit"] for place, key in enumerate(keys)]
        numbers = [number for number, keep in zip(numbers, kept, strict=True) if keep]

    hits = numbers[: options["limit"]]
    outcome = {"count": len(numbers), "hits": hits}
    if "sortedby" in options:
        outcome["values"] = [[value(number, field) for field in ("brand", "price", "stock")] for number in hits[:5]]
    else:
        outcome["scores"] = [found[number] for number in hits]
    if "groupedby" in options:
        outcome["groups"] = {}
        for number in sorted(numbers):
            outcome["groups"].setdefault(str(value(number, options["groupedby"])), []).append(number)
    return outcome
