import random

import pytest
from scipy import stats as scipy

from pytest_codebench.runs import stats, words


def test_one_attempt_a_task_gives_the_wilson_interval():
    assert stats.interval([(1, 1)] * 14 + [(0, 1)] * 6) == pytest.approx((0.481, 0.855), abs=5e-4)
    for size in (1, 2, 5, 20, 300):
        for passes in {0, 1, size // 2, size - 1, size}:
            theirs = scipy.binomtest(passes, size).proportion_ci(method="wilson")
            assert stats.interval([(1, 1)] * passes + [(0, 1)] * (size - passes)) == pytest.approx(tuple(theirs))
    assert stats.interval([]) is None


def test_repeats_that_always_agree_add_no_certainty():
    assert stats.interval([(5, 5)] * 14 + [(0, 5)] * 6) == pytest.approx(stats.wilson(0.7, 20))
    assert stats.interval([(5, 5)] * 4) == stats.wilson(1, 4)


@pytest.mark.parametrize("shape", [(0.3, 0.3), (2, 1), (20, 20)])
def test_the_interval_for_repeats_covers_the_true_rate(shape):
    dice, covered = random.Random(1), 0
    for _ in range(1000):
        chances = [dice.betavariate(*shape) for _ in range(20)]
        low, high = stats.interval([(sum(dice.random() < chance for _ in range(5)), 5) for chance in chances])
        covered += low <= shape[0] / sum(shape) <= high
    assert 935 <= covered <= 990


def test_pass_at_k_and_pass_hat_k_are_hypergeometric():
    for passes in range(7):
        for k in range(1, 7):
            assert stats.pass_at(k, passes, 6) == pytest.approx(scipy.hypergeom.sf(0, 6, passes, k))
            assert stats.pass_all(k, passes, 6) == pytest.approx(scipy.hypergeom.pmf(k, 6, passes, k))
    for formula in (stats.pass_at, stats.pass_all):
        with pytest.raises(ValueError, match="number of attempts"):
            formula(4, 1, 3)


@pytest.mark.parametrize(("won", "lost"), [(0, 5), (0, 6), (3, 3), (9, 2), (520, 600)])
def test_flips_get_the_exact_mcnemar_test(won, lost):
    assert stats.paired_p([1] * won + [-1] * lost + [0] * 7) == pytest.approx(scipy.binomtest(won, won + lost).pvalue)


def test_six_flips_are_the_fewest_that_count():
    assert stats.paired_p([-1] * stats.FEWEST_TASKS) < stats.ALPHA < stats.paired_p([-1] * (stats.FEWEST_TASKS - 1))
    assert stats.paired_p([0, 0]) == 1


@pytest.mark.parametrize(("size", "tolerance"), [(4, 1e-9), (11, 1e-9), (80, 0.02)])
def test_score_changes_get_a_permutation_test(size, tolerance):
    dice = random.Random(size)
    steps = [dice.randint(-90, 60) for _ in range(size)]
    theirs = scipy.permutation_test(
        [steps], lambda x, axis: x.sum(axis), permutation_type="samples", n_resamples=5000, random_state=0
    )
    assert stats.paired_p(step / 100 for step in steps) == pytest.approx(theirs.pvalue, abs=tolerance)


def test_numbers_never_round_into_a_lie():
    assert [words.percent(each) for each in (0, 0.001, 0.999, 1, None)] == ["0%", "1%", "99%", "100%", "?"]
    assert [words.money(each) for each in (0, 1e-5, 0.031, 1234.5, None)] == [
        "$0.00",
        "<$0.001",
        "$0.031",
        "$1,234.50",
        "?",
    ]
    assert [words.duration(each) for each in (1.23, 59.9, 61, 3600)] == ["1.2s", "1m00s", "1m01s", "1h00m"]
    assert [words.amount(each) for each in (0, 999, 44_400, 999_999, None)] == ["0", "999", "44.4k", "1.0M", "?"]
