import re
import signal
import xml.etree.ElementTree as ET

from project import wait_until

AGENT = """
import logging, pathlib, threading, time

together = threading.Barrier(3, timeout=60)
running = []

def act(context):
    name = context.task.id
    pathlib.Path(f"started-{name}").touch()
    running.append(name)
    if context.prompt == "meet":
        together.wait()
        print("printed by", name)
        logging.warning("logged by %s", name)
        time.sleep(0.3)
    if context.prompt == "stall":
        context.workspace.run("sleep 300", seconds=300)
    if context.prompt == "follow":
        while not pathlib.Path("started-slow").exists():
            time.sleep(0.01)
    running.remove(name)
    return f"{len(running)} others"
"""
RUN = ["--agent=mine:act", "--suite=evals", "--concurrency=3"]


def started(project):
    return sorted(path.name.removeprefix("started-") for path in project.path.glob("started-*"))


def test_trials_overlap_and_each_item_keeps_its_own_output_and_duration(project):
    project.write("mine.py", AGENT)
    project.tasks(*({"id": name, "prompt": "meet", "verify": "exit_0"} for name in "abc"))
    outcome = project.pytest(*RUN, "--junitxml=out.xml", "-o", "junit_logging=all")
    assert outcome.code == 0, outcome.output
    for case in ET.parse(project.path / "out.xml").iter("testcase"):
        name, said = case.get("name")[0], case.find("system-out").text
        assert [line.split()[-1] for line in said.splitlines() if " by " in line] == [name, name]
        assert float(case.get("time")) >= outcome.records[name]["seconds"] >= 0.3
    assert "printed by" not in outcome.output


def test_pytest_still_means_what_it_says(project):
    project.write("mine.py", AGENT)
    project.write(
        "conftest.py",
        """
        import pytest

        def pytest_collection_modifyitems(items):
            for item in items:
                if "marked" in item.name:
                    item.add_marker(pytest.mark.skip)
            items.insert(1, items.pop(0))

        def pytest_runtest_setup(item):
            if "hooked" in item.name:
                pytest.skip("by a hook")

        @pytest.fixture
        def codebench_task(codebench_task):
            return codebench_task.model_copy(update={"verify": ("exit_0",)})
        """,
    )
    project.write("test_own.py", "import mine\ndef test_alone(): assert not mine.running")
    project.tasks(*({"id": name, "verify": "file_exists:no"} for name in ("first", "marked", "hooked", "last")))
    assert project.pytest(*RUN, "--setup-plan").code == 0
    assert started(project) == []
    outcome = project.pytest(*RUN, "test_own.py")
    assert "3 passed, 2 skipped" in outcome.output
    assert started(project) == ["first", "last"]


def test_an_item_whose_fixtures_cannot_overlap_runs_alone_and_the_summary_says_why(project):
    project.write("mine.py", AGENT)
    project.write("conftest.py", "import pytest\n@pytest.fixture(autouse=True)\ndef database():\n    yield")
    project.tasks(*({"id": name, "verify": "stdout_contains:0 others"} for name in "abc"))
    outcome = project.pytest(*RUN)
    assert outcome.code == 0
    assert "3 ran alone despite --concurrency, because it uses the function-scoped fixture 'database'" in outcome.output


def test_the_first_failure_ends_running_trials_and_starts_no_more(project):
    project.write("mine.py", AGENT)
    project.tasks(
        {"id": "slow", "prompt": "stall", "verify": "exit_0"},
        {"id": "bad", "prompt": "follow", "verify": "file_exists:no"},
        {"id": "never", "verify": "exit_0"},
    )
    outcome = project.pytest(*RUN, "--concurrency=2", "-x")
    assert (outcome.code, outcome.verdicts) == (1, {"bad": ("fail", "rule-failed")})
    assert started(project) == ["bad", "slow"]


def test_no_more_than_n_trials_run_at_once_and_ctrl_c_starts_none_of_those_that_stand_ready(project):
    project.write("mine.py", AGENT)
    project.tasks(*({"id": name, "prompt": "stall", "verify": "exit_0"} for name in "abcdefg"))
    project.write("conftest.py", "def pytest_runtest_setup(item): open(f'ready-{item.name[0]}', 'w').close()")
    process = project.start(*RUN)
    wait_until(lambda: (project.path / "ready-f").exists() and len(started(project)) >= 3)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert (process.returncode, started(project)) == (2, ["a", "b", "c"])


def test_ctrl_c_keeps_the_results_that_finished_behind_a_slow_trial(project):
    project.write("mine.py", AGENT)
    project.tasks(
        {"id": "slow", "prompt": "stall", "verify": "exit_0"}, {"id": "quick", "prompt": "follow", "verify": "exit_0"}
    )
    process, results = project.start(*RUN, "--run-dir=out"), project.path / "out" / "results.jsonl"
    wait_until(lambda: results.exists() and "quick" in results.read_text())
    process.send_signal(signal.SIGINT)
    output = process.communicate(timeout=60)[0]
    assert (process.returncode, len(results.read_text().splitlines())) == (2, 1)
    assert re.search(r"quick +pass", output)
