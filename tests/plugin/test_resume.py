import json
import random
import signal
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
import zipfile

import psutil
import pytest
from model_server import ModelServer, Stall, call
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
    assert '--suspect was "note"' in evals.pytest("--resume=out", "--suspect=fail").output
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
    return [
        record.model_dump(exclude={"seconds", "agent_seconds", "started", "folder"})
        for record in load_run(folder).records
    ]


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


@pytest.mark.integration
def test_resuming_on_a_full_disk_says_so(evals, need):
    evals.pytest(*RUN, "--run-dir=out", env={"DOWN": "t0"})
    (evals.path / "small").mkdir()
    inside = [need("bwrap"), "--dev-bind", "/", "/", "--size", "900000", "--tmpfs", evals.path / "small", "sh", "-c"]
    script = f"cp -r out small; cat /dev/zero > small/fill; {sys.executable} -m pytest --resume=small/out"
    done = subprocess.run([*inside, script], cwd=evals.path, capture_output=True, text=True)
    assert (done.returncode, "cannot write to the run folder: No space left" in done.stderr) == (4, True), done


@pytest.mark.integration
@pytest.mark.parametrize("cap", [[], ["--max-cost=100"]])
def test_all_that_was_billed_is_reported_after_ctrl_c_and_after_resuming(project, cap):
    """Each reply costs $0.12. The third request is in flight when the run is stopped, and is never answered."""
    project.tasks({"verify": "file_exists:a"})
    project.write("codebench.toml", "[agents.openai]\nprices = {input = 1000, output = 1000}\n")
    with ModelServer([call("list_files"), call("list_files"), Stall(), "Done."]) as server:
        process = project.start("--agent=openai@m", f"--base-url={server.url}", "--suite=evals", "--run-dir=out", *cap)
        wait_until(lambda: len(server.requests) == 3)
        process.send_signal(signal.SIGINT)
        stopped, _ = process.communicate()
        resumed = project.pytest("--resume=out")
    assert "Spent in all: 240 tokens, $0.24" in stopped
    assert "Spent in all: 360 tokens, $0.36" in resumed.output
    assert ("Perhaps also billed" in resumed.output) == bool(cap)
    usage = resumed.summary["usage"]
    assert (usage["input"], usage["output"], usage["cost"]) == (300, 60, pytest.approx(0.36))
    project.codebench("export", "out", "--output=out.zip")
    assert json.loads(zipfile.ZipFile(project.path / "out.zip").read("summary.json"))["usage"] == usage


def test_a_tilde_is_the_home_folder_and_a_huge_time_factor_means_no_deadline(project, tmp_path):
    project.tasks({"verify": "command_exit_0:true"})
    run = project.pytest(
        "--agent=noop", "--suite=evals", "--run-dir=~/x", "--time-factor=1e308", env={"HOME": str(tmp_path)}
    )
    assert (run.code, (project.path / "~").exists()) == (0, False), run.output
    assert load_run(tmp_path / "x").records[0].limits["verify_seconds"] == 1e6
