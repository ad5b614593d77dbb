"""Sparse codes. A code is a list of checks, and a check is two halves, each a list of places."""

import hashlib
import random
from bisect import bisect
from itertools import accumulate, combinations


def by_hash(numbers, count, degrees):
    """A number's checks follow from the number alone, so the two sides agree on them though their sets differ."""
    checks, options, limits = [([], []) for _ in range(count)], list(degrees), list(accumulate(degrees.values()))
    for place, number in enumerate(numbers):
        digest = int.from_bytes(hashlib.blake2b(number.to_bytes(8)).digest())
        digest, draw = divmod(digest, 1000)
        halves = {}
        for _ in range(options[bisect(limits, draw / 1000 * limits[-1])]):
            digest, slot = divmod(digest, 2 * count)
            halves[slot // 2] = slot % 2
        for check, half in halves.items():
            checks[check][half].append(place)
    return checks


def by_place(size, count, degrees):
    """A better code, for when both sides have the same places.

    The checks fill evenly, the places of degree two form a chain, and no two of low degree share two checks.
    """
    dice, checks = random.Random(0), [set() for _ in range(count)]
    wanted = [degree for degree, share in degrees.items() if degree > 2 for _ in range(int(share * size))]
    for link, place in enumerate(range(len(wanted), size)):
        checks[link % count].add(place)
        checks[(link + 1) % count].add(place)
    joined, free = {frozenset({link, link + 1}) for link in range(count)}, []
    for place, degree in enumerate(wanted):
        chosen = []
        for _ in range(degree):
            free = free or dice.sample(range(count), count)
            while degree == 3 and len(free) > 50 and any(frozenset({free[-1], other}) in joined for other in chosen):
                free.insert(dice.randrange(len(free)), free.pop())
            chosen.append(free.pop())
            checks[chosen[-1]].add(place)
        if degree == 3:
            joined.update(map(frozenset, combinations(chosen, 2)))
    shuffled = [dice.sample(sorted(check), len(check)) for check in dice.sample(checks, count)]
    return [(check[::2], check[1::2]) for check in shuffled]
