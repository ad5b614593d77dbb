"""Whole runs of the built-in loop against a scripted server."""

import random
import re
import socket
import subprocess
import xml.etree.ElementTree as ET
from collections import Counter

import pytest
from installed_tools import from_conda, once, run
from model_server import ModelServer, Say, Stall, by_turn, call, error

from pytest_codebench.tasks.shipped import SHIPPED

SOLVE = by_turn(call("write_file", path="a.txt", content="right"), "Done.")


def tasks(project, count):
    project.tasks(
        *({"id": f"t{n}", "prompt": f"Task {n}", "verify": "file_contains:a.txt:right"} for n in range(count))
    )


def benchmark(project, server, *options, **keywords):
    return project.pytest("--agent=openai", f"--base-url={server.url}", *options, **keywords)


@pytest.mark.full
def test_a_partly_right_solution_shows_exactly_the_tests_that_it_misses(project):
    solution = SHIPPED / "microcrm" / "build" / "solution"
    files = {path.relative_to(solution).as_posix(): path.read_text() for path in solution.rglob("*.py")}
    writes = Say(calls=[("write_file", {"path": path, "content": text}) for path, text in files.items()])
    spoil = call("edit_file", path="crm/db.py", old_string="PRAGMA foreign_keys = ON", new_string="SELECT 1")
    with ModelServer([writes, spoil, "Done."]) as server:
        options = ("--suite=microcrm", "--task=build", "--junitxml=out.xml")
        outcome = benchmark(project, server, *options, env={"OPENAI_API_KEY": "dummy-key-123"})
    (missed,) = outcome.record["tests"]["missed"]
    assert "delet" in missed
    assert (outcome.record["model"], outcome.record["turns"], server.gets) == ("scripted", 3, ["/v1/models"])
    assert ("Score: 26/27 tests" in outcome.output, missed in outcome.output) == (True, True)
    assert missed in ET.parse(project.path / "out.xml").find(".//failure").text
    assert not any(b"dummy-key" in path.read_bytes() for path in project.path.rglob("*") if path.is_file())


def test_a_dead_endpoint_gives_one_message(project):
    tasks(project, 20)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        outcome = project.pytest("--agent=openai", f"--base-url=http://127.0.0.1:{bound.getsockname()[1]}/v1", "evals")
    assert set(outcome.verdicts.values()) == {("error", "provider")}
    assert 1 <= outcome.output.count("Check that the server is running") <= 2  # Its first error, and the summary.
    assert "Traceback" not in outcome.output


@pytest.mark.full
def test_no_verdict_is_wrong_when_three_requests_in_ten_fail(project):
    tasks(project, 200)
    wrong = call("write_file", path="a.txt", content="wrong")
    chance, faults = random.Random(1), Counter()

    def script(request):
        solves = int(re.search(r"Task (\d+)", str(request.history))[1]) % 4
        # A cut stream carries the opposite work, so running it would change the verdict.
        cut = Say(calls=[("bash", {"command": f"echo {'wrong' if solves else 'right'} > a.txt"})], cut=True)
        if chance.random() < 0.3:
            step = chance.choice([error(429, headers={"retry-after": "1"}), error(500), cut, Stall()])
            faults[getattr(step, "status", type(step))] += 1
            return step
        return "Done." if request.turn else SOLVE(request) if solves else wrong

    with ModelServer(script) as server:
        outcome = benchmark(project, server, "evals", "--concurrency=32", "--agent-timeout=10")
    assert (len(faults), min(faults.values()) > 20) == (4, True)
    verdicts = {task: record["verdict"] for task, record in outcome.records.items()}
    assert verdicts == {f"t{n}": "pass" if n % 4 else "fail" for n in range(200)}
    assert {(record["turns"], record["stop"]) for record in outcome.lines} == {(2, "done")}


@pytest.mark.full
def test_a_cap_on_requests_holds_across_workers_and_a_resume(project):
    tasks(project, 30)
    with ModelServer(SOLVE) as server:
        outcome = benchmark(project, server, "evals", "--max-requests=20", "-n", "4", "--run-dir=run")
        assert len(server.requests) == 20
        assert set(outcome.verdicts.values()) == {("pass", None), ("error", "budget")}
        assert {record["stop"] for record in outcome.lines if record["verdict"] == "error"} == {"budget"}
        benchmark(project, server, "evals", "--max-requests=25", "--resume=run")
        assert len(server.requests) == 25


def _install_harbor(folder):
    from_conda(folder, "python=3.12", "pip")
    run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", "harbor==0.26.0")


@pytest.mark.full
@pytest.mark.timeout(1200)
def test_harbors_validator_accepts_our_transcripts(project):
    scripts = [
        by_turn(Say("Look.", [("list_files", {}), ("bash", "{oops")], (5, 6, 7, 8), thinking="Hm."), "Done."),
        by_turn(Say("Cut", end="length"), error(400, code="tool_use_failed"), Say("Done.", usage=None)),
        by_turn(call("list_files"), error(400, code="context_length_exceeded")),
        by_turn(error(400)),
    ]
    tasks(project, len(scripts))
    with ModelServer(lambda request: scripts[int(re.search(r"Task (\d)", str(request.history))[1])](request)) as server:
        outcome = benchmark(project, server, "evals", "--agent=echo", "--rounds=2", "--model=gpt-4o-mini")
    broken = project.write("broken.json", '{"schema_version": "ATIF-v1.8", "steps": []}')
    transcripts = list(outcome.run.rglob("trajectory.json"))
    code = """
import sys
from harbor.utils.trajectory_validator import TrajectoryValidator
for path in sys.argv[1:]:
    print((validator := TrajectoryValidator()).validate(path), validator.errors)
"""
    argv = [once("harbor", _install_harbor) / "bin" / "python", "-c", code, *transcripts, broken]
    environment = {"HOME": str(project.path), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    *ours, control = subprocess.check_output(argv, text=True, env=environment).splitlines()
    assert (ours, control.split()[0]) == (["True []"] * 8, "False")
