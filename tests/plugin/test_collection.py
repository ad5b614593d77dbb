import pytest
from model_server import ModelServer

RULE = {"verify": "file_exists:done", "solution": {"files": {"done": ""}}}


@pytest.fixture
def evals(project):
    project.write("bench/evals/suite.yaml", "name: mini")
    project.tasks(
        {"id": "late", "tier": 3, "kind": "bugfix", "tags": ["needs-db", "skip"], **RULE},
        {"id": "early one/x", "tier": 1, **RULE},
        name="bench/evals/a.task.json",
    )
    project.write("bench/evals/mid/task.yaml", "prompt: x\ntier: 2\nverify: exit_0\nchecks: tests/")
    project.write("bench/evals/mid/tests/conftest.py", "raise SystemExit('a task\\'s conftest was imported')")
    project.write("bench/evals/mid/tests/test_hidden.py", "def test_hidden(): assert False")
    project.write("tests/test_own.py", "def test_own(): pass")
    return project


def ids(outcome):
    assert outcome.code == 0, outcome.output
    return [line for line in outcome.stdout.splitlines() if "::" in line]


def listed(project, *arguments):
    return ids(project.pytest("--collect-only", "-q", *arguments))


ALL = ["mini/a.task.json::early one/x[noop]", "mini/mid/task.yaml::mid[noop]", "mini/a.task.json::late[noop]"]


def test_a_suite_runs_alone_in_tier_order_and_paths_add_ordinary_tests(evals):
    assert listed(evals, "--agent=noop", "--suite=bench/evals") == ALL
    assert listed(evals, "--agent=noop", "bench", "tests") == [*ALL, "tests/test_own.py::test_own"]
    assert not (evals.path / ".codebench").exists()


def test_without_an_agent_no_task_and_none_of_its_tests_is_collected(evals):
    assert listed(evals) == ["tests/test_own.py::test_own"]


def test_a_task_folder_as_an_argument_never_loads_its_conftest(evals):
    assert listed(evals, "--agent=noop", "bench/evals/mid") == [ALL[1]]


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        (["--strict-markers", "-m", "mini and codebench and bugfix and needs_db and tag_skip"], [2]),
        (["-k", "needs-db or early"], [0, 2]),
        (["--from-task=mid", "--max-tier", "2"], [1]),
        (["--task=late", "--task=mid", "--limit=1"], [1]),
        ([f"--deselect={ALL[0]}", "--shard=2/2"], [2]),
    ],
)
def test_selection(evals, arguments, kept):
    assert listed(evals, "--agent=noop", "--suite=bench/evals", *arguments) == [ALL[at] for at in kept]


def test_last_failed_and_printed_node_ids_find_their_tasks_again(evals):
    evals.write("tests/test_bad.py", "def test_bad(): assert False")
    first = evals.pytest("--agent=noop", "--suite=bench/evals", "tests")
    assert first.verdicts["late"] == ("fail", "rule-failed")  # Its tag 'skip' did not skip it.
    again = listed(evals, "--agent=noop", "--suite=bench/evals", "tests", "--lf")
    assert sorted(again) == [ALL[0], ALL[2], "tests/test_bad.py::test_bad"]
    assert listed(evals, "--agent=noop", ALL[0]) == [ALL[0]]


def test_a_shipped_suite_has_the_same_ids_from_any_folder(evals):
    node = "microcrm/build/task.yaml::build[noop]"
    evals.write("pytest.ini", "[pytest]")
    assert ids(evals.pytest("--collect-only", "-q", "--agent=noop", f"../{node}", cwd=evals.path / "tests")) == [node]


def test_the_matrix_multiplies_only_agents_that_use_a_model(evals):
    matrix = ["--agent=noop", "--agent=openai", "--agent=openai@z", "--model=a", "--model=b", "--repeat=2"]
    found = listed(evals, *matrix, "--suite=bench/evals", "--task=mid")
    labels = [f"{agent}-{attempt}" for agent in ("noop", "openai@a", "openai@b", "openai@z") for attempt in (1, 2)]
    assert found == [f"mini/mid/task.yaml::mid[{label}]" for label in labels]


def test_stopping_at_the_first_failure_leaves_the_rest_planned(evals):
    outcome = evals.pytest("--agent=noop", "--suite=bench/evals", "-x")
    assert (outcome.code, len(outcome.lines), outcome.summary["groups"][0]["planned"]) == (1, 1, 3)


def test_setup_only_spends_nothing(evals):
    with ModelServer() as server:
        outcome = evals.pytest("--agent=openai", f"--base-url={server.url}", "--suite=bench/evals", "--setup-only")
    assert (outcome.code, outcome.run, server.requests, server.gets) == (0, None, [], []), outcome.output
