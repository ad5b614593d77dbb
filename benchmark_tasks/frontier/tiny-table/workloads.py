"""The tables that readers hold, and what they may cost."""

import random

COUNTS = {
    "five_doors": [300] * 5,
    "rare_flag": [7700, 300],
    "one_in_five": [4000, 1000],
    "mostly_default": [4200, 500, 150, 100, 50],
    "long_tail": [3000 // rank**3 for rank in range(1, 9)],
}
"""How many cards have each of the table's numbers, for the kinds whose rule is `exact`."""

BUDGETS = {
    "five_doors": (600, 490, 463),
    "rare_flag": (320, 275, 252),
    "one_in_five": (600, 520, 481),
    "mostly_default": (750, 650, 598),
    "long_tail": (580, 505, 468),
    "either": (580, 450, 381),
    "distinct": (330, 230, 193),
}
"""Bytes for bronze, silver and gold."""


def table(kind, seed):
    """The rule and the table."""
    dice = random.Random(f"{kind} {seed}")
    if kind == "either":
        rule, entries = kind, [dice.sample(range(8), 2) for _ in range(1500)]
    elif kind == "distinct":
        rule, entries = kind, [None] * 1024
    else:
        numbers = dice.sample(range(2**32), len(COUNTS[kind]))
        rule, entries = "exact", [n for n, count in zip(numbers, COUNTS[kind], strict=True) for _ in range(count)]
        dice.shuffle(entries)
    return rule, {f"card-{dice.getrandbits(64):x}": entry for entry in entries}


def obeys(rule, table, answers):
    """Whether the reader's answers, a dict by key, are right."""
    if rule == "either":
        return all(answers[key] in pair for key, pair in table.items())
    if rule == "distinct":
        return sorted(answers.values()) == list(range(len(table)))
    return answers == table
