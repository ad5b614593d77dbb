"""The five real programs, through the gateway and in the default sandbox, against a scripted model."""

import json
import os
import zipfile

import pytest
from agent_programs import PACKAGES, installed
from model_server import ModelServer, Say, error

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

KEY = "dummy-key-0123456789"
WORK = "sed -i s/wrong/right/ notes.txt; env; cat /proc/$PPID/environ | tr '\\0' '\\n' | grep -e KEY -e TOKEN"
SUBMIT = ("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})
SHELLS = {
    "claude-code": lambda command: ("Bash", {"command": command}),
    "codex": lambda command: ("exec_command", {"cmd": command}),
    "opencode": lambda command: ("bash", {"command": command, "description": "Run it"}),
    "mini-swe-agent": lambda command: ("bash", {"command": command}),
}
FIX = {
    "prompt": "Correct notes.txt.",
    "workspace": {"files": {"notes.txt": "wrong\n"}},
    "verify": ["file_contains:notes.txt:right", "stdout_contains:All done."],
}


def final(agent, text, usage=(100, 0, 0, 20)):
    return Say(text, [SUBMIT] * (agent == "mini-swe-agent"), usage)


def solution(agent):
    if agent == "aider":
        return [Say("All done.\n\nnotes.txt\n```\nright\n```\n", usage=(1100, 300, 0, 24))]
    return [Say("Looking.", [SHELLS[agent](WORK)], (1000, 100, 0, 17)), final(agent, "All done.", (100, 200, 0, 7))]


@pytest.fixture(params=PACKAGES)
def agent(request):
    return request.param


@pytest.fixture
def run(project, need):
    need("bwrap")  # Its private network keeps the programs' own telemetry and update checks at home.

    def run(agent, script, task=FIX, *options):
        project.tasks({"id": "t", "limits": {"seconds": 300}, **task})
        env = {"PATH": f"{installed(agent)}{os.pathsep}{os.environ['PATH']}"}
        env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
        with ModelServer(script) as server:
            arguments = (f"--agent={agent}@scripted", f"--base-url={server.url}", "--retry-errors=0", *options)
            return project.pytest("evals", *arguments, env=env), server.requests

    return run


def everything_in(folder):
    for path in filter(lambda each: each.is_file(), folder.rglob("*")):
        yield path.read_bytes()
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())


def test_solves_a_task_on_the_meter_without_seeing_the_key(run, agent):
    outcome, requests = run(agent, solution(agent))
    record = outcome.record
    assert (record["verdict"], record["stop"], record["sandbox"]) == ("pass", "done", "bubblewrap"), outcome.output
    assert record["usage"] == {"input": 1100, "cache_read": 300, "cache_write": 0, "output": 24, "cost": None}
    assert (record["usage_source"], record["turns"]) == ("metered", len(requests))
    assert record["agent_version"] == PACKAGES[agent][2]
    diff = outcome.file(record, "changes.diff").read_text()
    assert [line for line in diff.splitlines() if line.startswith("+++")] == ["+++ b/notes.txt"]
    assert all(KEY in each.headers.get("x-api-key", each.headers.get("authorization")) for each in requests)
    assert not any(KEY in json.dumps(each.body) for each in requests)
    assert not any(KEY.encode() in data or b"[redacted]" in data for data in everything_in(outcome.run))
    if agent == "aider":
        assert "wrong" in json.dumps(requests[0].body)
    else:  # What the model was shown is the agent's real environment, and the transcript has it too.
        steps = json.loads(outcome.file(record, "trajectory.json").read_text())["steps"]
        (result,) = next(step for step in steps if "tool_calls" in step)["observation"]["results"]
        assert "HOME=" in result["content"] and "HOME=" in json.dumps(requests[-1].results)


@pytest.mark.parametrize(
    ("agent", "wire"),
    [("opencode", "messages"), ("opencode", "responses"), ("aider", "messages"), ("mini-swe-agent", "messages")],
)
def test_speaks_its_other_wire_formats(run, agent, wire):
    outcome, requests = run(agent, solution(agent), FIX, f"--agent-option=wire={wire}")
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output
    assert {each.wire for each in requests} == {wire}


def test_can_read_for_a_plan_and_where_it_has_a_switch_for_that_cannot_write(run, agent):
    answer = '{"steps": ["look"]}'
    calls = {
        "claude-code": [("Read", {"file_path": "notes.txt"}), SHELLS["claude-code"](WORK)],
        "opencode": [("read", {"filePath": "notes.txt"}), ("write", {"filePath": "notes.txt", "content": "right"})],
    }
    script = [Say(f"notes.txt\n```\nright\n```\n{answer}")]
    if agent != "aider":
        script = [Say(calls=calls.get(agent) or [SHELLS[agent]("cat notes.txt")]), final(agent, answer)]
    task = {
        **FIX,
        "mode": "plan",
        "workspace": {"files": {"notes.txt": "wrong xyzzy\n"}},
        "verify": ["json_path:steps"],
    }
    outcome, requests = run(agent, script, task)
    assert outcome.verdicts == {"t": ("pass", None)}, outcome.output
    assert "xyzzy" in json.dumps(requests[-1].body)


def test_an_outage_is_an_error_and_not_a_failure(run, agent):
    outcome, requests = run(agent, [error(503)], FIX, "--agent-option=retries=1")
    assert (outcome.verdicts, len(requests)) == ({"t": ("error", "provider")}, 2), outcome.output


def test_a_stream_that_breaks_does_not_fail_the_task(run, agent):
    outcome, _ = run(agent, [Say("Half a", cut=True), *solution(agent)])
    assert (outcome.record["verdict"], outcome.record["usage"]["output"]) == ("pass", 24), outcome.output


def test_without_the_gateway_a_server_out_of_reach_is_an_error(run, agent):
    """With no network, the sandbox's loopback is not the one that the server is on."""
    options = (f"--agent-option={option}" for option in ("gateway=false", "network=false", "retries=1"))
    outcome, requests = run(agent, ["Unused."], FIX, *options)
    assert (outcome.verdicts, requests) == ({"t": ("error", "provider")}, []), outcome.output


@pytest.mark.parametrize("agent", SHELLS)
def test_is_graded_on_what_it_left_when_its_turns_run_out(run, agent):
    task = {**FIX, "verify": FIX["verify"][:1]}
    outcome, requests = run(agent, solution(agent)[:1], task, "--max-turns=2")
    assert (outcome.record["verdict"], outcome.record["stop"], len(requests)) == ("pass", "max-turns", 2)
