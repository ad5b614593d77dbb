"""How the station's set has changed since the buoy last heard, and what the talk may cost."""

import random

CHANGES = {
    "few": [(1400, 0, 0), (1300, 1, 0), (1200, 2, 1), (1500, 1, 3)],
    "replaced": [(1200, 15, 15), (1400, 48, 41)],
    "halved": [(900, 0, 450), (1300, 0, 600)],
    "removed": [(10000, 0, 600)],
    "mostly_removed": [(8000, 3, 640)],
}
"""For each case, how many numbers the buoy has, how many were added and how many removed."""

DRIFTS = 10000, 500
"""How many records there are, and how many have drifted."""

BUDGETS = {
    "few": (300, 150, 104),
    "replaced": (1500, 1000, 775),
    "halved": (800, 420, 292),
    "removed": (1400, 800, 492),
    "mostly_removed": (1700, 1050, 600),
    "drifted": (1200, 680, 504),
}
"""Bytes for bronze, silver and gold, for all the cases of a kind together."""


def changed(dice, size, added, removed):
    old = [dice.getrandbits(64) for _ in range(size)]
    return {*old[removed:], *(dice.getrandbits(64) for _ in range(added))}, set(old)


def drifted(dice, size, drifts):
    """A record is a serial number of 48 bits and a reading of 16."""
    old = [serial << 16 | dice.randrange(1, 2**16 - 1) for serial in dice.sample(range(2**48), size)]
    return {*(record + dice.choice([1, -1]) for record in old[:drifts]), *old[drifts:]}, set(old)


def cases(kind, seed):
    """Pairs of the station's set and the buoy's."""
    dice = random.Random(f"{kind} {seed}")
    return [drifted(dice, *DRIFTS)] if kind == "drifted" else [changed(dice, *case) for case in CHANGES[kind]]
