import pytest

from pytest_codebench.verify.base import Evidence, Result
from pytest_codebench.verify.verdict import Facts, decide, feedback, is_target

OUTCOMES = {"P": "passed", "F": "failed", "S": "skipped", "M": "missing"}


def results(kind="test", **outcomes):
    return {key: Result(outcome=OUTCOMES[letter], kind=kind) for key, letter in outcomes.items()}


def judged(after, **facts):
    return decide(Facts(evidence=Evidence(results=after), **facts))


def test_every_change_against_the_baseline_has_its_name():
    before = results(fixed="F", old="F", broke="P", gone="P", hid="P", idle="S", same="P")
    after = results(fixed="P", old="F", broke="F", hid="S", idle="S", same="P")
    judgement = judged(after, baseline=before, targets=("fixed",), bugfix=True)
    assert judgement.changes == {
        "fixed": ("fixed",),
        "still_failing": ("old",),
        "regressed": ("broke",),
        "missing": ("gone",),
        "newly_skipped": ("hid",),
        "still_skipped": ("idle",),
    }
    assert (judgement.reason, judgement.score, judgement.tests.missed) == ("regression", 0, ("broke", "gone", "hid"))


def test_old_failures_and_skips_neither_help_nor_block():
    before, after = results(bug="F", old="F", idle="S", ok="P"), results(bug="P", old="F", idle="S", ok="P")
    judgement = judged(after, baseline=before, targets=("bug",), bugfix=True)
    assert (judgement.verdict, judgement.tests.passed, judgement.tests.total) == ("pass", 1, 1)


@pytest.mark.parametrize(
    ("after", "facts", "verdict", "reason"),
    [
        ({}, {}, "insufficient", "no-tests"),
        (results("static", syntax="P"), {}, "insufficient", "static-only"),
        (results("static", syntax="F") | results(a="P"), {"expected": ("a",)}, "fail", "static-failed"),
        (results(a="S"), {"baseline": results(a="S")}, "insufficient", "no-tests"),
        (results(a="F", b="P"), {"baseline": results(a="F", b="P")}, "fail", "tests-failed"),
        (results(a="F", b="P"), {"baseline": results(a="F", b="P"), "targets": ()}, "insufficient", "nothing-fixed"),
        (results(b="P"), {"baseline": results(b="P"), "targets": ("typo",)}, "fail", "tests-failed"),
        (results(a="P") | results("rule", r="F"), {"expected": ("a",), "targets": ("a",)}, "fail", "rule-failed"),
        (results(a="P", b="F"), {"baseline": results(a="M", b="M"), "targets": ("a",)}, "fail", "regression"),
        (results(a="P", extra="F"), {"expected": ("a",)}, "pass", None),
    ],
)
def test_verdicts(after, facts, verdict, reason):
    judgement = judged(after, **facts)
    assert (judgement.verdict, judgement.reason) == (verdict, reason)


def test_among_duplicate_ids_the_worst_result_counts():
    twice = [*results(a="P").items(), *results(a="F").items(), *results(a="P").items()]
    assert Evidence.of(twice).results["a"].outcome == "failed"


@pytest.mark.parametrize(
    ("target", "hit"),
    [("t/a.py", True), ("t", True), ("t/a.py::test_x", True), ("*::test_x[1]", True), ("t/a.py::test", False)],
)
def test_a_target_is_an_id_a_part_of_one_or_a_glob(target, hit):
    assert is_target("t/a.py::test_x[1]", [target]) is hit


def test_feedback_for_the_next_round_does_not_give_a_rules_answer_away():
    rules = ["stdout_contains:42", "file_contains:a.txt:42", "file_exists:b.txt", "any(stdout_contains:42 | exit_0)"]
    evidence = Evidence(
        results={key: Result(outcome="failed", kind="rule", message=key * ("any" in key)) for key in rules}
    )
    said = feedback(decide(Facts(evidence=evidence)), evidence)
    assert said.splitlines()[:3] == ["stdout_contains", "file_contains:a.txt", "file_exists:b.txt"]
    assert "42" not in said
