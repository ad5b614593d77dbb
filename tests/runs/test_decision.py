import math
import random

import pytest
from sample_runs import record, results, run_of
from scipy import stats as scipy

from pytest_codebench.reports import dashboard, markdown, terminal
from pytest_codebench.runs import inference, stats
from pytest_codebench.runs.summary import summarize


def contrast(before, after):
    (found,) = summarize(run_of([*before, *after])).comparisons
    return found


def priced(pattern, factor, **fields):
    trials = results(pattern, **fields)
    usages = (
        each.usage.model_copy(update={"cost": factor * (1 + n % 3) + 0.01 * (n % 2)}) for n, each in enumerate(trials)
    )
    return [each.model_copy(update={"usage": usage}) for each, usage in zip(trials, usages, strict=True)]


def test_a_clear_winner_and_its_price():
    found = contrast(priced("PPFFFFFFFF", 1), priced("P" * 10, 1.5, agent="b"))
    assert (found.outcome, found.p, found.difference.value) == ("better", 2 / 2**8, 0.8)
    assert 0 < found.difference.low < 0.8 < found.difference.high <= 1
    assert found.decision == "b is better than a: a pass rate of 100% against 20% on 10 tasks. It costs 50% more."


def test_cheaper_with_no_loss_shown_says_what_could_have_been_missed():
    found = contrast(priced("PPPF" * 5, 1), priced("PPPF" * 5, 0.7, agent="b"))
    assert found.decision == (
        "Against a, b costs 30% less, with no loss in pass rate shown (75% against 75%). "
        "20 tasks could miss a gap of under 40 points; it takes about 87 to show 10 points."
    )
    assert found.difference.low < -0.1


@pytest.mark.parametrize("render", [markdown.render, dashboard.render])
def test_the_decision_leads_the_reports_and_ends_the_terminal_summary(render):
    run = run_of([*results("FFFFFF"), *results("PPPPPP", agent="b")])
    page = render(run)
    assert page.index("b is better than a: a pass rate of 100% against 0% on 6 tasks.") < page.index(
        "95% interval<" if "<td" in page else "| suite"
    )
    assert "b is better than a" in terminal.render(run, width=80, color=False).splitlines()[-2]


def test_the_first_agent_and_the_arm_without_are_the_baseline():
    records = [record(agent=agent, variant=arm) for agent in "ab" for arm in ("with", "without")]
    found = summarize(run_of(records, agents=[{"name": "b"}, {"name": "a"}])).comparisons
    assert [(each.baseline, each.candidate) for each in found] == [
        ("b (without)", "b (with)"),
        ("b (without)", "a (without)"),
        ("b (without)", "a (with)"),
    ]


def test_more_comparisons_need_more_evidence():
    two = [*results("FFFFFF"), *results("PPPPPP", agent="b")]
    alone, among = (summarize(run_of(each)).comparisons[0] for each in (two, [*two, *results("FFFFFF", agent="c")]))
    assert (alone.outcome, among.outcome, among.p) == ("better", "inconclusive", 2 * alone.p)
    assert among.difference.low <= 0 < alone.difference.low


def test_what_is_unknown_is_null_and_errors_are_left_out_by_name():
    found = contrast(results("PPE", cost=None), results("PFP", agent="b", cost=0.1))
    assert (found.cost_ratio, found.token_ratio.value, found.tasks) == (None, 1, 2)
    assert found.cautions == ("Left out, since only one of the two has graded them: t2",)
    assert contrast(results("E"), results("P", agent="b")).difference is None


def test_a_score_weighs_tasks_by_their_tests_as_the_groups_do():
    def scored(agent, *tests):
        return [record(f"t{n}", "fail", tests=each, agent=agent, scoring="scored") for n, each in enumerate(tests)]

    assert contrast(scored("a", (10, 90), (9, 10)), scored("b", (40, 90), (1, 10))).difference.value == 0.22


def test_waiting_for_an_install_is_not_the_first_agents_time():
    found = contrast(results("PPP", seconds=60, agent_seconds=5), results("PPP", agent="b", agent_seconds=10))
    assert found.time_ratio.value == 2


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 75, 5000])
def test_students_t(freedom):
    assert inference.student(0.01, freedom) == pytest.approx(scipy.t.isf(0.005, freedom), rel=0.005)


@pytest.mark.parametrize(("tasks", "noise"), [(8, 0), (20, 0.3), (100, 0.1)])
def test_the_smallest_gap_is_shown_about_four_times_in_five(tasks, noise):
    dice, gap = random.Random(3), inference.smallest_gap(tasks, noise, 0.05)

    def change():
        return 1 if dice.random() < gap else dice.choice((1, -1)) * (dice.random() < noise)

    assert 0.76 < sum(stats.paired_p([change() for _ in range(tasks)]) < 0.05 for _ in range(400)) / 400 < 0.92


def simulated(dice, tasks, attempts, tests, arms):
    """Each arm is its gain in pass chance and its factor on cost and time. Tasks differ widely in both."""
    gain = max(each for each, _ in arms)
    records = []
    for task in range(tasks):
        chance, size = dice.betavariate(0.7, 0.7) * (1 - gain), dice.lognormvariate(0, 1)
        for number, (more, factor) in enumerate(arms):
            for attempt in range(1, attempts + 1):
                won = sum(dice.random() < chance + more for _ in range(tests))
                cost, seconds = (size * factor * dice.lognormvariate(0, 0.5) for _ in range(2))
                fields = {"agent": f"a{number}", "attempt": attempt, "scoring": "scored" if tests > 1 else "gating"}
                verdict = "pass" if won == tests else "fail"
                records.append(record(f"t{task}", verdict, tests=(won, tests), cost=cost, seconds=seconds, **fields))
    return summarize(run_of(records)).comparisons


SHAPES = [(8, 1, 1), (20, 1, 1), (50, 1, 1), (12, 4, 1), (20, 1, 5)]


@pytest.mark.full
@pytest.mark.parametrize("shape", SHAPES)
def test_each_interval_covers_the_truth(shape):
    dice, runs = random.Random(11), 1000
    found = [simulated(dice, *shape, [(0, 1), (0.15, 0.8)])[0] for _ in range(runs)]
    for name, truth in (("difference", 0.15), ("cost_ratio", 0.8), ("time_ratio", 0.8)):
        covered = sum(getattr(each, name).low <= truth <= getattr(each, name).high for each in found) / runs
        print(shape, name, covered)
        assert covered >= 0.93


@pytest.mark.full
@pytest.mark.parametrize(("shape", "arms"), [*((shape, 2) for shape in SHAPES), ((20, 1, 5), 4)])
def test_equal_arms_seldom_get_a_winner_of_any_kind(shape, arms):
    dice, runs = random.Random(12), 1000
    found = [simulated(dice, *shape, [(0, 1)] * arms) for _ in range(runs)]
    winners = sum(any(not each.decision.startswith("No difference") for each in run) for run in found)
    print(shape, arms, winners / runs, sum(any(each.outcome != "inconclusive" for each in run) for run in found) / runs)
    assert winners <= math.floor(0.05 * runs)


def test_a_large_gap_on_few_tasks_is_never_called_no_loss():
    found = contrast(priced("PPPP", 1), priced("FFFF", 0.5, agent="b"))
    assert found.decision.startswith("Against a, b costs 50% less; the gap in pass rate (0% against 100%) may be real")
    found = contrast(results("PPPP"), results("FFFF", agent="b"))
    assert found.decision.startswith(
        "No difference is shown between b and a: the gap in pass rate (0% against 100%) may"
    )
