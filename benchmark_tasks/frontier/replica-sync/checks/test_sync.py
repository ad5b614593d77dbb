"""Every message passes through this process, which counts its bytes."""

import pytest
from workloads import BUDGETS, cases

MEDALS = ["bronze", "silver", "gold"]


def talk(station, buoy, kind, new, old):
    message, cost = station.call("begin", "station", kind, sorted(new)), 0
    buoy.call("begin", "buoy", kind, sorted(old))
    for listener in [buoy, station] * 40:
        cost += len(bytes.fromhex(message)) + 1
        message = listener.call("hear", message)
        if isinstance(message, list):
            right = listener is buoy and message == sorted(new)
            assert right, "the buoy does not have the station's set"
            return cost
    return pytest.fail("more than 80 messages")


@pytest.fixture(scope="module")
def cost(candidate, other_candidate, kind):
    return sum(talk(candidate, other_candidate, kind, new, old) for new, old in cases(kind, "hidden"))


@pytest.mark.parametrize("medal", MEDALS)
@pytest.mark.parametrize("kind", BUDGETS, scope="module")
def test_goal_within_budget(cost, kind, medal):
    assert cost <= BUDGETS[kind][MEDALS.index(medal)]


def test_any_sets_are_synced(candidate, other_candidate):
    top, steps, records = 2**64 - 1, {n << 40 for n in range(300)}, [n << 16 | 7 for n in range(200)]
    others = {
        "few": [(set(), set()), ({1, 2, 4, 7}, {0, 3, 5, 6}), (set(range(20, 500)), set(range(470)))],
        "replaced": [({0, top}, set()), (steps | {top}, steps - {0, 1 << 40} | {top - 1})],
        "mostly_removed": [(set(), set()), (set(), {0, 1, 2}), (set(range(30, 330)), set(range(300)))],
        "halved": [(set(), set()), (set(), {0, top}), (steps, steps)],
        "removed": [(set(), set()), (steps, steps | {top}), (set(range(0, 200, 2)), set(range(200)))],
        "drifted": [
            (set(), set()),
            ({1, top - 1}, {0, top}),
            ({*records}, {*records}),
            ({record + place % 3 - 1 for place, record in enumerate(records)}, {*records}),
        ],
    }
    for kind, pairs in others.items():
        for new, old in pairs:
            talk(candidate, other_candidate, kind, new, old)
