"""How the station's set has changed since the buoy last heard."""

import random

CHANGES = {
    "none": [(0, 0), (0, 0)],
    "few": [(1, 0), (2, 1), (1, 3)],
    "added": [(20, 0), (45, 0)],
    "removed": [(0, 25), (0, 70)],
    "mostly_removed": [(4, 50), (9, 33)],
    "replaced": [(15, 15), (48, 41)],
}
"""For each case, how many numbers were added and how many removed."""

BUDGETS = {"none": 18, "few": 110, "added": 610, "removed": 290, "mostly_removed": 410, "replaced": 830}


def cases(kind, seed):
    """Pairs of the station's set and the buoy's."""
    dice = random.Random(f"{kind} {seed}")
    for added, removed in CHANGES[kind]:
        old = [dice.getrandbits(64) for _ in range(dice.randint(1200, 1500))]
        yield {*old[removed:], *(dice.getrandbits(64) for _ in range(added))}, set(old)
