"""What 0.1.0 wrote and users keep: an unfinished run, a suite's lock and a mined suite."""

import json

import pytest


def test_an_unfinished_run_is_finished(project_with):
    """The sample is as it was written, but for its `.gitignore` and the suite's path in run.json."""
    project = project_with("unfinished")
    before = (project.path / "run/results.jsonl").read_text()
    run = project.pytest("--resume=run")
    assert run.code == 1, run.output
    assert sorted((project.path / "calls.txt").read_text().split()) == ["errored", "missing", "second-link"]
    assert (run.run / "results.jsonl").read_text().startswith(before)
    passed = dict.fromkeys(("passed", "errored", "first-link", "second-link", "missing"), ("pass", None))
    assert run.verdicts == passed | {"failed": ("fail", "rule-failed")}
    assert {each["limits"]["turns"] for each in run.lines} == {7}
    (group,) = run.summary["groups"]
    assert (group["passed"], group["errors"]) == (5, 0)


@pytest.fixture(scope="module")
def suites(project_with):
    return project_with("suites")


def test_a_lock_is_honoured(suites):
    """A stale lock is passed over in silence, so our copy asks for a test that only the lock can know of."""
    lock = json.loads((suites.path / "locked/suite.lock.json").read_text())
    lock["tasks"]["double"]["tests"].append("test_double.py::test_gone")
    suites.write("locked/suite.lock.json", json.dumps(lock))
    record = suites.pytest("--agent=reference", "--suite=locked").record
    assert record["task_hash"] == lock["tasks"]["double"]["hash"]
    assert record["tests"]["missed"] == ["test_double.py::test_gone"]
    assert (record["verdict"], record["tests"]["passed"], record["tests"]["total"]) == ("fail", 2, 3)


def test_a_mined_suite_passes_with_reference_and_fails_with_noop(suites, need):
    need("git")
    run = suites.pytest("--agent=reference", "--agent=noop", "--suite=mined", "--concurrency=2")
    verdicts = {}
    for each in run.lines:
        verdicts.setdefault(each["task"], {})[each["agent"]] = each["verdict"]
    lock = json.loads((suites.path / "mined/suite.lock.json").read_text())["tasks"]
    graded = ("5c0be4f9-make-add-return-the-sum-not-the-differen", "is_adult-167115", "definition-is_adult-4dcc")
    open_questions = ("architecture", "test-plan", "maintainability", "risks")
    assert verdicts == {
        **{task: {"reference": "pass", "noop": "fail"} for task in graded},
        **{task: {"reference": "skipped", "noop": "insufficient"} for task in open_questions},
    }, run.output
    assert {task: run.records[task]["task_hash"] for task in lock} == {task: lock[task]["hash"] for task in lock}
