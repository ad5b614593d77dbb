"""Functions to write. A family draws the rules and the inputs; running its solution gives the right results."""

import copy
from itertools import accumulate
from typing import Any

from .dice import Dice
from .family import Category, Values, fill, lines

CASES = range(8)


def run_lengths(dice: Dice) -> Values:
    least = dice.between(2, 9)
    texts = ["".join(dice.pick("abc") * dice.between(1, least + 3) for _ in range(size)) for size in CASES]
    marks = {"before": dice.pick("<[({~@"), "between": dice.pick("*:#=+/"), "after": dice.pick(">])};!")}
    return marks | {"least": least, "inputs": [[text] for text in texts]}


def merge_spans(dice: Dice) -> Values:
    gap, least = dice.between(1, 30), dice.between(2, 20)
    inputs = [[[[start, start + dice.between(1, 60)] for start in dice.numbers(size, 0, 250)]] for size in CASES]
    edges = [[0, least], [least + gap, 99], [100 + gap, 100 + gap + least], [300, 299 + least]]
    return {"gap": gap, "least": least, "inputs": [*inputs, [edges]]}


def top_words(dice: Dice) -> Values:
    words = [*dice.nouns(9), "of", "the", "when"]
    pool = [form for word in words for form in (word, word.title(), word + ",", word.upper() + ".")]
    rules = {"count": dice.between(2, 7), "length": dice.between(3, 6), "banned": words[0]}
    return rules | {"inputs": [[" ".join(dice.pick(pool) for _ in range(size * 4))] for size in CASES]}


def check_digit(dice: Dice) -> Values:
    rules = {"weights": dice.sample(range(1, 10), 3), "modulus": dice.pick([7, 11, 13, 17, 19, 23])}
    return rules | {"inputs": [[dice.text(size * 2, "0123456789-")] for size in CASES]}


def first_bad_bracket(dice: Dice) -> Values:
    (a, b), (c, d) = dice.sample([("(", ")"), ("[", "]"), ("{", "}"), ("<", ">")], 2)
    depth, escape = dice.between(2, 9), dice.pick("~^%!@#")
    texts = [a * depth + b * depth, c * (depth + 1) + d * (depth + 1), a + c + b + d, a + escape + b + b, c + "x" + a]
    texts += [dice.text(size, a + a + b + c + d + escape + "x") for size in CASES]
    return {"opening": a + c, "closing": b + d, "depth": depth, "escape": escape, "inputs": [[t] for t in texts]}


def rate_limiter(dice: Dice) -> Values:
    limit, window = dice.between(2, 6), dice.between(10, 120)
    inputs = [[list(accumulate(dice.numbers(size * 3, 0, window // limit)))] for size in CASES]
    return {"limit": limit, "window": window, "inputs": [*inputs, [[0] * limit + [window - 1, window]]]}


def cache_evictions(dice: Dice) -> Values:
    capacity, keys = dice.between(6, 40), [dice.pick("abcdefghijkl"), *"uvwxyz"]
    sizes = dict(zip(keys, dice.numbers(7, 1, capacity // 2), strict=True))
    inputs = [[[[key, sizes[key]] for key in (dice.pick(keys) for _ in range(size * 2))]] for size in CASES]
    return {"capacity": capacity, "pinned": keys[0], "inputs": inputs}


def cheapest_route(dice: Dice) -> Values:
    wall, mud = dice.sample("#%@&~^=+", 2)
    inputs = [[["." + dice.text(n, "...." + wall + mud * 2) for _ in range(n // 2 + 1)]] for n in CASES]
    detour = [".." + wall + "...", wall + "." + wall + "." + wall + ".", wall + "..." + wall + mud]
    return {"wall": wall, "mud": mud, "cost": dice.between(2, 15), "inputs": [*inputs, [detour]]}


def split_amount(dice: Dice) -> Values:
    rules = {"fee": dice.between(1, 99), "unit": dice.pick([1, 2, 5, 10, 20, 25])}
    return rules | {"inputs": [[dice.between(100, 9999), dice.numbers(size + 1, 1, 6)] for size in CASES]}


def rule_chain(dice: Dice) -> Values:
    steps = []
    for _ in range(3 * dice.level):
        numbers = {"few": dice.between(2, 4), "many": dice.between(5, 40)}
        steps.append(fill(dice.pick(CATEGORY.templates["steps"]), numbers))
    return {
        "steps": lines(f"{number}. {step['rule']}" for number, step in enumerate(steps, 1)),
        "statements": lines(step["code"] for step in steps),
        "last": steps[-1]["code"],
        "inputs": [[dice.numbers(size * 3, -99, 99)] for size in CASES],
    }


def results(code: str, function: str, inputs: list[list[Any]]) -> list[Any]:
    scope: dict[str, Any] = {}
    exec(code, scope)
    return [scope[function](*copy.deepcopy(arguments)) for arguments in inputs]


def with_results(values: Values) -> Values:
    code, function, inputs = values["code"], values["signature"].partition("(")[0], values["inputs"]
    code = f"def {values['signature']}:\n" + lines(f"    {line}" for line in code.splitlines())
    mistaken = code.replace(*values["mistake"])
    right, wrong = results(code, function, inputs), results(mistaken, function, inputs)
    cases = lines(f"    {[arguments, result]}," for arguments, result in zip(inputs, right, strict=True))
    texts = {"code": code, "mistaken": mistaken, "function": function, "cases": cases}
    return values | texts | {"right": right, "wrong": wrong}


FAMILIES = (run_lengths, merge_spans, top_words, check_digit, first_bad_bracket)
CATEGORY = Category(
    "coding",
    (*FAMILIES, rate_limiter, cache_evictions, cheapest_route, split_amount),
    with_results,
    scalable=(rule_chain,),
)
