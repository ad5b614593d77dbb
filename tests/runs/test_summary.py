import pytest
from sample_runs import record, results, run_of

from pytest_codebench.runs.stats import wilson
from pytest_codebench.runs.summary import summarize


def only(records, unfinished=()):
    (group,) = summarize(run_of(records, unfinished)).groups
    return group


def test_errors_and_unfinished_trials_stay_in_the_pass_rate_and_skips_do_not():
    group = only(results("PPPFIES"), [record("later")])
    counts = (group.planned, group.passed, group.failed, group.insufficient, group.errors, group.skipped)
    assert (*counts, group.unfinished) == (8, 3, 1, 1, 1, 1, 1)
    assert (group.pass_rate, group.graded_pass_rate) == (3 / 7, 3 / 5)
    assert group.interval == pytest.approx(wilson(3 / 7, 7))


def test_the_score_is_tests_over_tests():
    group = only([record("a", "fail", tests=(24, 27)), record("b", tests=(6, 6)), record("c", "error", tests=(0, 7))])
    assert (group.score, group.uncounted) == (30 / 40, 0)
    assert only(results("PE"), [record("later")]).uncounted == 2


def test_there_is_a_group_for_each_suite_agent_model_and_variant():
    records = [record(), record(suite="x"), record(agent="x"), record(model="x"), record(variant="x"), record("u")]
    assert [group.planned for group in summarize(run_of(records)).groups] == [2, 1, 1, 1, 1]


def test_money_spent_on_a_replaced_line_counts_and_its_verdict_does_not():
    group = only([record("a", "error", cost=0.5), record("b", "fail", cost=0.25), record("a", cost=0.25)])
    assert (group.errors, group.passed, group.usage.cost, group.usage.tokens) == (0, 1, 1.0, 3000)
    assert group.cost_per_solved == 1.0


def test_unknown_is_not_zero():
    group = only([record("a", cost=0.5), record("b", usage={})])
    assert (group.usage.cost, group.usage.tokens, group.cost_per_solved, group.known_cost) == (None, None, None, 0.5)
    assert only([record("a", cost=0.5), record("b", "skipped", usage={})]).usage.cost == 0.5
    assert only(results("S")).pass_rate is None


def test_repeats():
    patterns = {"steady": "PPP", "flaky": "PFF", "unlucky": "PPE", "hard": "FFF"}
    records = [
        each.model_copy(update={"task": task, "attempt": attempt})
        for task, pattern in patterns.items()
        for attempt, each in enumerate(results(pattern), 1)
    ]
    group = only(records)
    assert group.pass_at_k == pytest.approx({1: 1 / 2, 2: 2 / 3, 3: 3 / 4})
    assert group.pass_hat_k == pytest.approx({1: 1 / 2, 2: 1 / 3, 3: 1 / 4})
    assert group.flaky == ("flaky",)


@pytest.mark.parametrize(
    ("pattern", "tiers"), [("PPFPF", (4, 2)), ("FP", (2, 0)), ("PSP", (3, 3)), ("P", (None, None))]
)
def test_tiers(pattern, tiers):
    group = only([each.model_copy(update={"tier": tier}) for tier, each in enumerate(results(pattern), 1)])
    assert (group.highest_tier, group.highest_unbroken_tier) == tiers


def test_breakdowns():
    first = record("a", kind="bugfix", tags=("py", "db"), rules={"file_exists:a": True})
    second = record("b", "fail", kind="extend", tags=("py",), rules={"file_exists:b": False, "no_changes": True})
    found = only([first, second]).breakdowns
    assert {by: {name: (r.passed, r.total) for name, r in rates.items()} for by, rates in found.items()} == {
        "kind": {"bugfix": (1, 1), "extend": (0, 1)},
        "tag": {"db": (1, 1), "py": (1, 2)},
        "difficulty": {},
        "rule": {"file_exists": (1, 2), "no_changes": (1, 1)},
    }
    assert found["tag"]["py"].interval == pytest.approx(wilson(0.5, 2))


def lesson(task, variant, verdict, turns, /, **parts):
    score = sum(parts.values()) if parts else None
    return record(task, verdict, variant=variant, after="first", parts=parts, score=score, turns=turns)


def test_lesson_pairs():
    records = [
        record("first", variant="with-lessons"),
        lesson("b1", "with-lessons", "pass", 3, task=0.4, retrieved=0.2, written=0.15),
        lesson("b1", "without-lessons", "fail", 9, task=0, written=0.15),
        lesson("b2", "with-lessons", "pass", 4, task=0.4, retrieved=0.2),
        lesson("b2", "without-lessons", "pass", 4, task=0.4),
    ]
    summary = summarize(run_of(records))
    assert [(pair.after, pair.task) for pair in summary.pairs] == [("first", "b1"), ("first", "b2")]
    assert (summary.total_score, summary.delta_vs_no_lesson) == pytest.approx((0.675, 0.4))
    assert (summary.delta_pass_rate, summary.delta_turns, summary.delta_tokens) == (0.5, -3, 0)

    one_arm = summarize(run_of(records[:2]))
    assert (one_arm.total_score, one_arm.delta_vs_no_lesson) == (0.75, None)
    assert summarize(run_of([*records, lesson("b2", "without-lessons", "error", 0)])).delta_vs_no_lesson is None


def test_a_pair_that_was_lost_in_both_arms_makes_the_total_unknown():
    records = [lesson("b1", "with-lessons", "pass", 3, task=0.4), lesson("b2", "with-lessons", "error", 0)]
    assert summarize(run_of(records)).total_score is None
