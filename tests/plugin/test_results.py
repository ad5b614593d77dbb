import json
import re
import xml.etree.ElementTree as ET
import zipfile
from pathlib import Path

import pytest

AGENT = """
import os
from pytest_codebench import TrialError, Usage

tries = []

def act(context):
    if context.prompt == "die" and "PYTEST_XDIST_WORKER" in os.environ:
        os._exit(1)
    if context.prompt in ("die", "raise"):
        raise RuntimeError("broken")
    if context.prompt == "flaky":
        context.transcript.reply("", usage=Usage(input=5, cache_read=0, cache_write=0, output=1))
        tries.append(1)
        if len(tries) == 1:
            raise TrialError("provider", "overloaded", temporary=True)
    context.workspace.write("a", os.environ["SOME_API_KEY"])
    return "\\x1b[2J\\ud800 <b> " + os.environ["SOME_API_KEY"]
"""
KEY = "dummy-key-0123456789"
RULES = ["file_exists:a", "stdout_contains:never"]


@pytest.mark.parametrize("workers", ["0", "2"])
def test_every_verdict_reaches_the_records_junit_and_the_terminal(project, workers):
    project.write("mine.py", AGENT)
    project.write("evals/suite.yaml", "scoring: scored")
    project.tasks(
        {"id": "good", "verify": RULES[0]},
        {"id": "half", "verify": RULES},
        {"id": "crash", "prompt": "die", "verify": RULES},
        {"id": "retried", "prompt": "flaky", "verify": RULES[0]},
        {"id": "unproven", "verify": "static"},
        {"id": "lacking", "requires": "no-such-program>=2", "verify": RULES[0]},
    )
    outcome = project.pytest(
        "--agent=mine:act", "--suite=evals", "-n", workers, "--junitxml=out.xml", env={"SOME_API_KEY": KEY}
    )
    assert outcome.verdicts == {
        "good": ("pass", None),
        "half": ("fail", "rule-failed"),
        "crash": ("error", "crash"),
        "retried": ("pass", None),
        "unproven": ("insufficient", "no-tests"),
        "lacking": ("error", "runner"),
    }, outcome.output
    assert (outcome.code, len(outcome.lines)) == (1, 6)
    assert (outcome.records["retried"]["retries"], outcome.records["retried"]["usage"]["input"]) == (1, 10)
    assert outcome.records["good"]["usage"]["input"] is None
    assert "Score: 3/7 tests (43%)" in outcome.output
    assert "2 failed, 2 passed, 2 errors" in outcome.output

    cases = {case.get("name").partition("[")[0]: case for case in ET.parse(project.path / "out.xml").iter("testcase")}
    marks = {name: [each.tag for each in case if each.tag in ("failure", "error")] for name, case in cases.items()}
    assert marks == {
        "good": [],
        "half": ["failure"],
        "crash": ["error"],
        "retried": [],
        "unproven": ["failure"],
        "lacking": ["error"],
    }
    said = {
        name: {each.get("name"): each.get("value") for each in case.iter("property")} for name, case in cases.items()
    }
    assert (said["half"]["score"], said["crash"]["verdict"], said["retried"]["input_tokens"]) == ("0.5", "error", "10")
    assert cases["half"].find("failure").text.startswith("fail: rule-failed, score 1/2")

    written = [path.read_bytes() for path in (project.path / "out.xml", *outcome.run.rglob("*")) if path.is_file()]
    assert not any(KEY.encode() in data for data in (*written, outcome.output.encode()))
    assert "\x1b" not in outcome.output


def test_the_run_folder_keeps_the_work_and_is_never_overwritten(project):
    solution = {"files": {"new.txt": "b\n", "old.txt": None}}
    project.tasks({"workspace": {"files": {"old.txt": "a\n"}}, "solution": solution, "verify": "file_exists:new.txt"})
    arguments = ["--agent=reference", "--suite=evals", "--run-dir=out", "--keep-workspaces"]
    outcome = project.pytest(*arguments, env={"TMPDIR": str(project.path.parent)})
    record = outcome.record
    assert {path.name for path in outcome.run.iterdir()} >= {".gitignore", "run.json", "summary.json", "report.html"}
    assert "+b\n" in outcome.file(record, "changes.diff").read_text()
    assert json.loads(outcome.file(record, "trajectory.json").read_text())["steps"][0]["message"] == "Do it."
    changes = json.loads(zipfile.ZipFile(outcome.file(record, "work.zip")).read("work.json"))["changes"]
    assert [(path, kind) for path, kind, _ in changes] == [("old.txt", None), ("new.txt", "file")]
    kept = Path(re.search(r"workspace kept at (\S+)", " ".join(record["notes"]))[1])
    assert [path.name for path in kept.iterdir()] == ["new.txt"]
    assert sorted(path.name for path in project.path.parent.iterdir()) == [kept.name, "project"]
    again = project.pytest(*arguments)
    assert (again.code, "already holds a run" in again.output, len(again.lines)) == (4, True, 1)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["--fail-under=0.5"], 0),
        (["--fail-under=0.6"], 1),
        (["--fail-under=0.5", "test_bad.py"], 1),
        (["--fail-under=0", "-x"], 1),
    ],
)
def test_a_gate_decides_in_place_of_single_tasks_but_hides_nothing_else(project, arguments, code):
    project.write("test_bad.py", "def test_bad(): assert False")
    project.tasks({"id": "bad", "verify": "file_exists:a"}, {"id": "good", "verify": "exit_0"})
    assert project.pytest("--agent=noop", "--suite=evals", *arguments).code == code


def test_a_failure_comes_back_to_the_agent_without_the_tests_source(project):
    project.write(
        "mine.py",
        """
        def act(context):
            if context.round == 1:
                return context.workspace.write("calc.py", "X = 1")
            assert "assert 1 == 2" in context.prompt and "marker" not in context.prompt, context.prompt
            assert not context.workspace.exists("tests")
            context.workspace.write("calc.py", context.workspace.read("calc.py") + " + 1")
        """,
    )
    test = "from calc import X\ndef test_x():\n    assert X == 2  # marker\n"
    project.tasks(
        {
            "checks": {"files": {"tests/test_x.py": test}},
            "verify": {"pytest": "tests"},
            "expected_tests": "tests/test_x.py::test_x",
        }
    )
    outcome = project.pytest("--agent=mine:act", "--suite=evals", "--rounds=3")
    assert (outcome.record["verdict"], outcome.record["round"]) == ("pass", 2), outcome.output
    assert "+X = 1\n" in outcome.file(outcome.record, "round-1/changes.diff").read_text()
    assert outcome.file(outcome.record, "round-1/evidence.json").exists()


def test_setup_runs_before_the_agent_and_its_failure_is_an_error(project):
    project.tasks(
        {"id": "good", "setup": "echo made | tee made.txt", "verify": "file_contains:made.txt:made"},
        {"id": "bad", "setup": "echo oh no; exit 3", "verify": "exit_0"},
    )
    outcome = project.pytest("--agent=noop", "--suite=evals", "-s")
    assert outcome.verdicts == {"good": ("pass", None), "bad": ("error", "setup")}
    assert "$ echo made | tee made.txt\nmade\n" in outcome.file(outcome.records["good"], "setup.log").read_text()
    assert "$ echo made | tee made.txt\nmade\n" in outcome.output
    assert "exited with 3" in outcome.records["bad"]["detail"]
    assert not outcome.file(outcome.records["good"], "changes.diff").exists()


RERUN = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item, nextitem):
    runtestprotocol(item, nextitem=item.parent)
    item._initrequest()

def pytest_configure_node(node):
    node.config.workers = [*getattr(node.config, "workers", []), node.workerinput]

def pytest_terminal_summary(config):
    print("remote:", [each["codebench"]["remote"] for each in config.workers])
"""


@pytest.mark.parametrize(("worker", "remote"), [("popen", False), ("popen//chdir=.", True)])
def test_an_item_that_is_rerun_on_a_worker_has_one_record(project, worker, remote):
    project.write("conftest.py", RERUN)
    project.tasks({"verify": "file_exists:a"})
    outcome = project.pytest("--agent=noop", "--suite=evals", "-d", f"--tx={worker}")
    assert (outcome.record["verdict"], f"remote: [{remote}]" in outcome.output) == ("fail", True), outcome.output
