"""Every message passes through this process, which counts its bytes."""

import pytest
from workloads import BUDGETS, cases


@pytest.fixture
def cost_of(candidate, other_candidate):
    def talk(new, old):
        station, buoy, cost = candidate, other_candidate, 0
        message = station.call("begin", "station", sorted(new))
        buoy.call("begin", "buoy", sorted(old))
        for listener in [buoy, station] * 40:
            cost += len(bytes.fromhex(message)) + 1
            message = listener.call("hear", message)
            if isinstance(message, list):
                assert listener is buoy and message == sorted(new), "the buoy does not have the station's set"
                return cost
        return pytest.fail("more than 80 messages")

    return talk


@pytest.mark.parametrize("kind", BUDGETS)
def test_goal_within_budget(cost_of, kind):
    cost = sum(cost_of(new, old) for new, old in cases(kind, "hidden"))
    assert cost <= BUDGETS[kind]


def test_any_sets_are_synced(cost_of):
    top, steps = 2**64 - 1, {n << 40 for n in range(300)}
    for new, old in [(set(), set()), ({0, top}, set()), (set(), {0, 1, 2}), ({1, 2, 4, 7}, {0, 3, 5, 6})]:
        cost_of(new, old)
    cost_of(set(range(20, 500)), set(range(470)))
    cost_of(steps | {top}, steps - {0, 1 << 40} | {top - 1})
