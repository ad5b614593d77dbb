import random
from dataclasses import replace

import pytest
from sample_runs import record, results, run_of

from pytest_codebench.runs.compare import compare


def compared(before, after):
    (found,) = compare(run_of(before), run_of(after))
    return found


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ("PPPPPP", "FFFFFF", "worse"),
        ("FFFFFF", "PPPPPP", "better"),
        ("PPPPP", "FFFFF", "worse"),
        ("FFFFF", "PPPPP", "inconclusive"),
        ("PPPPPPF", "FFFFFFP", "inconclusive"),
    ],
)
def test_outcomes(before, after, outcome):
    assert compared(results(before), results(after)).outcome == outcome


def test_it_names_the_flipped_tasks_and_the_change_in_cost_and_time():
    found = compared(results("PPF", cost=0.1, agent="old"), results("PFP", cost=0.2, seconds=30)[::-1])
    assert found.lines == [
        "s: a against old: inconclusive (p = 1)",
        "  pass rate 67% -> 67% on 3 paired tasks",
        "  cost $0.30 -> $0.60, time 6.0s -> 1m30s",
        "  lost 1: t1 (100% -> 0%)",
        "  won 1: t2 (0% -> 100%)",
        "  fewer than 5 tasks can never show better or worse",
    ]


def test_scored_suites_compare_scores():
    before, after = (results("F" * 6, scoring="scored", tests=(passed, 10)) for passed in (9, 4))
    found = compared(before, after)
    assert (found.outcome, found.result.before, found.result.after) == ("worse", pytest.approx(0.9), pytest.approx(0.4))
    assert not compared(results("F" * 6, tests=(9, 10)), results("F" * 6, tests=(4, 10))).lost


def test_it_warns_of_what_else_differs():
    before = results("PPE", task_hash="1", limits={"turns": 5}, sandbox="local")
    found = compared([*before, record("gone")], results("PPP", task_hash="2", limits={"turns": 9}, sandbox="docker"))
    assert found.tasks == 2
    assert found.warnings == (
        "left out, since only the baseline has graded them: gone",
        "left out, since only this run has graded them: t2",
        "the runs differ in the content of t0, t1",
        "the runs differ in the limits of t0, t1",
        "the runs differ in the sandbox of t0, t1",
    )


def test_a_group_meets_its_own_kind_and_an_unclear_baseline_is_not_guessed():
    baseline = [record(model="small"), record(model="large"), record(agent="other")]
    assert compared(baseline, [record(model="large")]).baseline == "a@large"
    assert compared(baseline, [record(agent="other", model="new")]).baseline == "other"
    unclear = compared(baseline, [record(model="new")])
    assert (unclear.tasks, unclear.warnings) == (0, ("the baseline could be any of a@small, a@large",))


@pytest.mark.parametrize(("attempts", "scoring"), [((1, 1), "gating"), ((1, 4), "gating"), ((1, 1), "scored")])
def test_an_equal_agent_is_called_worse_at_most_one_time_in_twenty(attempts, scoring):
    dice, total = random.Random(7), 4 if scoring == "scored" else 1
    chances = [dice.uniform(0.3, 1) for _ in range(25)]
    made = {
        (task, n, won): record(
            f"t{task}", "pass" if won == total else "fail", tests=(won, total), attempt=n, scoring=scoring
        )
        for task in range(25)
        for n in range(1, 5)
        for won in range(total + 1)
    }

    def draw(repeat, skill=1.0):
        cells = ((t, n, chance * skill) for t, chance in enumerate(chances) for n in range(1, repeat + 1))
        lines = tuple(made[t, n, sum(dice.random() < chance for _ in range(total))] for t, n, chance in cells)
        return replace(run_of([]), lines=lines)

    def called_worse(times, skill):
        return sum(compare(draw(attempts[0]), draw(attempts[1], skill))[0].outcome == "worse" for _ in range(times))

    assert called_worse(400, skill=1) <= 20
    assert called_worse(20, skill=0.25) >= 15
