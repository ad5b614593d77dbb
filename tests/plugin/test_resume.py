import json
import random
import subprocess
import sys
import time
import xml.etree.ElementTree as ET

import psutil
import pytest
from model_server import ModelServer
from project import wait_until

from pytest_codebench.runs.folder import load_run

AGENT = """
import os, time
from pytest_codebench import TrialError

def act(context):
    with open("calls.txt", "a") as file:
        file.write(context.task.id + "\\n")
    if context.task.id in os.environ.get("DOWN", "").split():
        raise TrialError("provider", "down")
    time.sleep(float(os.environ.get("PAUSE", 0)))
    context.workspace.write(context.prompt, "x" * int(os.environ.get("SIZE", 0)))
"""
RUN = ["--agent=mine:act", "--suite=evals"]


@pytest.fixture
def evals(project):
    project.write("mine.py", AGENT)
    project.tasks(*({"id": f"t{n}", "prompt": "ab"[n % 2], "verify": "file_exists:a"} for n in range(4)))
    return project


def calls(project):
    path = project.path / "calls.txt"
    return path.read_text().split() if path.exists() else []


def test_only_missing_and_errored_trials_run_again_and_the_whole_is_reported(evals):
    first = evals.pytest(*RUN, "--run-dir=out", env={"DOWN": "t0"})
    results = first.run / "results.jsonl"
    results.write_bytes(results.read_bytes()[:-40])
    second = evals.pytest("--resume=out", "--junitxml=out.xml")
    assert calls(evals) == ["t0", "t1", "t2", "t3", "t0", "t3"]
    assert [(each["task"], each["verdict"]) for each in second.lines][3:] == [("t0", "pass"), ("t3", "fail")]
    assert (second.code, second.summary["groups"][0]["passed"], second.summary["groups"][0]["errors"]) == (1, 2, 0)
    assert len(list(ET.parse(evals.path / "out.xml").iter("testcase"))) == 4
    assert len({each["folder"] for each in second.lines}) == 5


def test_changed_tasks_agents_and_limits_are_refused_by_name(evals):
    evals.pytest(*RUN, "--run-dir=out")
    assert "options was null" in evals.pytest("--resume=out", "--agent-option=a=1").output
    assert "--max-turns was null" in evals.pytest("--resume=out", "--max-turns=3").output
    evals.tasks({"id": "t1", "prompt": "other", "verify": "file_exists:a"})
    changed = evals.pytest("--resume=out")
    assert (changed.code, "have changed since that run: evals/t1" in changed.output) == (4, True)
    assert len(calls(evals)) == 4


def test_regrading_uses_the_saved_work_and_the_tasks_as_they_are_now(evals):
    before = evals.pytest(*RUN, "--run-dir=out")
    evals.tasks(*({"id": f"t{n}", "verify": "file_exists:b"} for n in range(4)))
    said = json.loads(evals.codebench("regrade", "out", "--output=again", "--json").stdout)
    assert [each["after"] for each in said["changed"]] == ["fail", "pass", "fail", "pass"]
    assert len(calls(evals)) == 4
    assert before.verdicts["t0"] == ("pass", None)


def essence(folder):
    return [record.model_dump(exclude={"seconds", "folder"}) for record in load_run(folder).records]


@pytest.mark.integration
def test_four_shards_merged_equal_one_run(evals):
    evals.pytest(*RUN, "--repeat=3", "--run-dir=whole")
    for index in range(1, 5):
        evals.pytest(*RUN, "--repeat=3", f"--shard={index}/4", f"--run-dir=part{index}")
    assert evals.codebench("merge", "part1", "part2", "part3", "part4", "--output=merged").code == 0
    assert essence(evals.path / "merged") == essence(evals.path / "whole")


@pytest.mark.integration
def test_a_merged_run_keeps_what_its_shards_spent(evals):
    with ModelServer() as server:
        for index in (1, 2):
            model = ["--agent=openai@m", f"--base-url={server.url}", "--max-requests=1"]
            evals.pytest(*model, "--suite=evals", f"--shard={index}/2", f"--run-dir=part{index}")
        assert evals.codebench("merge", "part1", "part2", "--output=merged").code == 0
        resumed = evals.pytest("--resume=merged", "--max-requests=3")
    assert (len(server.requests), resumed.summary["groups"][0]["errors"]) == (3, 1)


@pytest.mark.parametrize(
    "kills", [pytest.param(3, marks=pytest.mark.integration), pytest.param(20, marks=pytest.mark.full)]
)
@pytest.mark.timeout(900)
def test_runs_killed_at_random_moments_end_like_an_unbroken_one(evals, kills):
    evals.tasks(*({"id": f"t{n}", "prompt": "ab"[n % 2], "verify": "file_exists:a"} for n in range(30)))
    evals.pytest(*RUN, "--run-dir=whole")
    chance = random.Random(5)
    for number in range(kills):
        folder, how = evals.path / f"run{number}", [[], ["-n2"], ["--concurrency=3"]][number % 3]
        process = evals.start(*RUN, f"--run-dir={folder}", *how, env={"PAUSE": "0.02"})
        wait_until((folder / "run.json").exists)
        time.sleep(chance.uniform(0, 0.5))
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        wait_until(lambda workers=workers: not any(each.is_running() and each.status() != "zombie" for each in workers))
        finished, before = {record.task for record in load_run(folder).records}, len(calls(evals))
        evals.pytest(f"--resume={folder}", *how)
        assert essence(folder) == essence(evals.path / "whole")
        assert finished.isdisjoint(calls(evals)[before:])


@pytest.mark.integration
def test_a_full_disk_stops_the_run_and_leaves_it_resumable(evals, need):
    """The run folder is on a tiny file system of its own, which is copied out before it vanishes."""
    evals.tasks(*({"id": f"t{n}", "prompt": "a", "verify": "file_exists:a"} for n in range(30)))
    (evals.path / "small").mkdir()
    inside = [need("bwrap"), "--dev-bind", "/", "/", "--size", "200000", "--tmpfs", evals.path / "small", "sh", "-c"]
    script = (
        f"SIZE=9000 {sys.executable} -m pytest {' '.join(RUN)} --sandbox=local --run-dir=small/out; cp -r small/out out"
    )
    said = subprocess.run([*inside, script], cwd=evals.path, capture_output=True, text=True).stdout
    assert "No space left" in said
    assert "INTERNALERROR" not in said
    assert 0 < len(calls(evals)) < 30
    resumed = evals.pytest("--resume=out")
    assert (resumed.code, resumed.summary["groups"][0]["passed"]) == (0, 30)
