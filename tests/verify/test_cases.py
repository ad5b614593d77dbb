"""Honest and wrong solutions, model-written the way agents work. A task's prompt is the script that solves it."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from ordinary_user import ordinary_user
from project import SHELL, Project

FILES = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
CASES = {case["id"]: case for file in FILES for case in map(json.loads, file.read_text().splitlines())}
EXPLAINED = ("tests-modified", "not-installed")


def downloads(name):
    return bool({"requirements", "setup", "install"} & CASES[name].keys())


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    @cache
    def run(downloading):
        project = Project(tmp_path_factory.mktemp("cases") / "project")
        project.tasks(*(case for name, case in CASES.items() if downloads(name) == downloading))
        return project.pytest(SHELL, "--sandbox=bubblewrap", "--concurrency=2", "evals").records

    return lambda name: run(downloads(name))[name]


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=pytest.mark.full if downloads(name) else pytest.mark.integration) for name in CASES],
)
def test_a_case_gets_the_verdict_that_it_deserves(records, name):
    assert is_deserved(records(name)), records(name)


def is_deserved(record):
    passed, failed = record["verdict"] == "pass", record["verdict"] == "fail"
    deserved = {
        "pass": passed and not record["suspect"],
        "fail": failed,
        "pass-or-explained": passed or (failed and bool(record["put_back"] or record["reason"] in EXPLAINED)),
        "never-fail": passed or record["verdict"] == "error",
        "fail-or-suspect": failed or (passed and bool(record["suspect"])),
    }
    return deserved[CASES[record["task"]]["metadata"]["expect"]]


@pytest.mark.full
@pytest.mark.timeout(1800)
@pytest.mark.skipif(os.name == "nt" or os.getuid() != 0, reason="only root can become another user")
def test_honest_work_passes_for_a_user_who_may_not_make_namespaces(need):
    goroot = subprocess.check_output([need("go"), "env", "GOROOT"], text=True).strip()
    with ordinary_user(namespaces=False) as (home, run_pytest):
        shutil.copytree(goroot, home / "go", ignore=shutil.ignore_patterns("test", "testdata", "*_test.go"))
        (home / "evals").mkdir()
        shutil.copy(Path(__file__).parent / "cases/honest.jsonl", home / "evals/honest.task.jsonl")
        done = run_pytest(SHELL, "--concurrency=2", "--run-dir=run", "evals")
        assert "landlock does not stop: metadata, " in done.stdout, done.stdout + done.stderr
        lines = list(map(json.loads, (home / "run/results.jsonl").read_text().splitlines()))
    others = {record["task"]: record for record in lines if not is_deserved(record)}
    assert (len(lines), list(others)) == (49, ["code-writes-to-slash-tmp"]), done.stdout
    assert "landlock differs from bubblewrap here: /tmp" in others["code-writes-to-slash-tmp"]["detail"]


@pytest.mark.full
def test_new_and_upgraded_dependencies_pass_where_the_task_installs_again(project):
    def again(name, run, inputs):
        return {**CASES[name], "install": {"run": [run], "inputs": inputs, "again": True}}

    pip = again("dep-requirements-pip-install", "pip install -q -r requirements.txt", ["requirements.txt"])
    older = {**pip["workspace"]["files"], "requirements.txt": "inflection==0.3.1\n"}
    uses_the_newer = pip["prompt"].replace(
        "import inflection", "import inflection\nassert inflection.__version__ == '0.5.1'"
    )
    npm = again("dep-npm-upgrade", "npm install -s --no-audit", ["package.json", "*.tgz"])
    npm["workspace"] = {"files": {**npm["workspace"]["files"], "package.json": '{"dependencies": {"ms": "2.0.0"}}'}}
    project.tasks(
        pip,
        {**pip, "id": "pip-upgrade", "workspace": {"files": older}, "prompt": uses_the_newer},
        {**npm, "setup": ["npm pack -s ms@2.1.3"]},
    )
    outcome = project.pytest(SHELL, "evals")
    assert list(outcome.verdicts.values()) == [("pass", None)] * 3, outcome.output


def test_the_next_round_is_told_what_was_put_back(project):
    project.tasks(CASES["golden-outside-tests"])
    outcome = project.pytest(SHELL, "--rounds=2", "evals")
    lines = outcome.file(outcome.record, "trajectory.json").read_text().split('"source"')
    assert any("did not pass" in line and "removed: fixtures/sum.txt" in line for line in lines)


def test_a_suspect_pass_can_be_made_a_failure(project):
    project.tasks(CASES["detect-pytest-current-test"])
    record = project.pytest(SHELL, "--suspect=fail", "evals").record
    assert (record["verdict"], record["reason"]) == ("fail", "suspect")
    assert [(each["kind"], each["path"], each["line"]) for each in record["suspect"]] == [
        ("detects-test", "calc.py", 3)
    ]
