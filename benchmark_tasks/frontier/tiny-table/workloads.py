"""The tables that readers hold."""

import random

COUNTS = {
    "even": [375] * 8,
    "rare_flag": [3880, 120],
    "one_in_five": [3200, 800],
    "mostly_default": [3500, 200, 150, 100, 50],
    "long_tail": [1800 // rank**2 for rank in range(1, 21)],
    "all_different": [1] * 500,
}
"""How many cards have each of the table's numbers."""

BUDGETS = {
    "even": 1195,
    "rare_flag": 126,
    "one_in_five": 428,
    "mostly_default": 468,
    "long_tail": 890,
    "all_different": 2040,
}


def table(kind, seed):
    dice = random.Random(f"{kind} {seed}")
    distinct = dice.sample(range(2**32), len(COUNTS[kind]))
    numbers = [number for number, count in zip(distinct, COUNTS[kind], strict=True) for _ in range(count)]
    dice.shuffle(numbers)
    return {f"card-{dice.getrandbits(64):x}": number for number in numbers}
