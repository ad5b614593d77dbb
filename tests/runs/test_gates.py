import pytest
from sample_runs import record, results, run_of

from pytest_codebench.core.errors import UsageError
from pytest_codebench.runs.gates import Gates


def test_fail_under_holds_for_every_group():
    run = run_of([*results("PPPP"), *results("PPPF", agent="b")])
    assert Gates(0.75).decide(run).lines == ["Gate passed"]
    assert Gates(0.76).decide(run).lines == ["Gate failed: s: b: the pass rate 0.75 is under 0.76"]


def test_a_scored_suite_is_held_to_its_score():
    assert Gates(0.9).decide(run_of(results("F", tests=(9, 10), scoring="scored"))).passed
    assert not Gates(0.9).decide(run_of(results("F", tests=(9, 10)))).passed


@pytest.mark.parametrize(
    ("run", "why"),
    [
        (run_of([]), "no trial ran"),
        (run_of(results("SS")), "no trial ran"),
        (run_of(results("PPPE")), "1 trial ended in an error"),
        (run_of(results("PPP"), [record("later")]), "1 trial did not finish"),
    ],
)
def test_no_gate_passes_an_incomplete_run(run, why):
    for gates in (Gates(), Gates(0), Gates(None, run_of(results("FFFF")), 100)):
        result = gates.decide(run)
        assert (result.passed, result.verdict, result.failures[0]) == (False, "error", why)


@pytest.mark.parametrize(
    ("before", "after", "allowed", "passed"),
    [
        ("PPPPP", "FFFFF", None, False),
        ("PPPPF", "FPPPP", None, False),
        ("PPPPP", "FPPPP", 1, True),
        ("PPPPF", "PPPPF", None, True),
        ("PPPPPP", "FFPPPP", None, True),
        ("PPPPPP", "FFPPPP", 1, False),
        ("PPPPPP", "FFFFFF", 100, False),
    ],
)
def test_baselines(before, after, allowed, passed):
    assert Gates(None, run_of(results(before)), allowed).decide(run_of(results(after))).passed == passed


def test_tasks_that_can_only_get_better_do_not_make_a_suite_large_enough():
    assert not Gates(None, run_of(results("PPPPPFFFFF"))).decide(run_of(results("FFFFFFFFFF"))).passed


def test_a_baseline_of_other_tasks_proves_nothing():
    result = Gates(None, run_of(results("P", suite="other"))).decide(run_of(results("P")))
    assert result.failures == ("s: a could not be compared with the baseline",)


@pytest.mark.parametrize(
    ("pattern", "verdict"), [("PS", "pass"), ("PI", "insufficient"), ("IF", "fail"), ("FE", "error")]
)
def test_without_options_every_trial_must_pass(pattern, verdict):
    assert Gates().decide(run_of(results(pattern))).verdict == verdict


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((80,), "fraction from 0 to 1"),
        ((float("nan"),), "fraction from 0 to 1"),
        ((None, None, 1), "add --baseline"),
        ((None, run_of(results("P")), -1), "negative"),
        ((None, run_of(results("E"))), "no graded trial"),
    ],
)
def test_bad_options_are_refused_before_the_run(options, message):
    with pytest.raises(UsageError, match=message):
        Gates(*options)


def gated(before, after, costs=(0.0, 0.0), **limits):
    baseline, run = (run_of(results(each, cost=cost)) for each, cost in zip((before, after), costs, strict=True))
    return Gates(None, baseline, **limits).decide(run)


def test_five_tasks_lost_and_none_won_is_worse():
    result = gated("P" * 8, "FFFFFPPP")
    assert (result.failures, result.comparisons[0].p_worse) == (("s: a is worse than the baseline",), 1 / 32)


def test_a_pass_says_what_it_could_not_rule_out():
    assert gated("P" * 8, "FFFFPPPP").lines[-2:] == [
        "Gate passed",
        "s: a: cannot rule out a drop of up to 79 points; --max-drop sets a limit",
    ]


@pytest.mark.parametrize(
    ("before", "after", "limit", "passed"),
    [
        ("P" * 8, "P" * 8, 0.1, False),
        ("P" * 30, "P" * 30, 0.1, True),
        ("P" * 30, "FF" + "P" * 28, 0.1, False),
        ("P" * 200, "F" * 6 + "P" * 194, 0.1, True),
        ("F" * 8, "P" * 8, 0, True),
    ],
)
def test_max_drop_passes_only_if_a_larger_drop_is_ruled_out(before, after, limit, passed):
    assert gated(before, after, max_drop=limit).passed == passed


@pytest.mark.parametrize(
    ("costs", "why"),
    [((1, 1.2), ""), ((0, 0), ""), ((1, 1.21), "cost by +21%"), ((1, None), "unknown"), ((0, 1), "cost something")],
)
def test_max_cost_increase(costs, why):
    result = gated("PPP", "PPP", costs, max_cost_increase=0.2)
    assert (result.passed, why in "".join(result.failures)) == (not why, True)
