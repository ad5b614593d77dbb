import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest
from project import SHELL, Project, wait_until

SLEEP = f"sleep 600.{os.getpid()}"


@contextmanager
def serving(project, *options, env=None):
    process = project.start("serve", "--port=0", *options, module="pytest_codebench", env=env, stderr=subprocess.STDOUT)
    try:
        url = re.search(r"http://\S+", said := process.stdout.readline())
        assert url, said + process.stdout.read()
        token = (env or {}).get("CODEBENCH_TOKEN") or process.stdout.readline().split()[-1]
        with httpx.Client(
            base_url=f"{url[0]}/api/benchmark",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            trust_env=False,
        ) as client:
            yield client
    finally:
        process.terminate()
        process.communicate()


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("served") / "project")
    project.tasks(
        {
            "id": "good",
            "tier": 1,
            "prompt": "touch a",
            "verify": "file_exists:a",
            "solution": {"files": {"a": "SECRET"}},
        },
        {"id": "-bad one", "tier": 2, "prompt": "true", "verify": "file_contains:a:SECRET"},
        {"id": "slow", "tier": 3, "prompt": SLEEP, "verify": "exit_0"},
    )
    with serving(project, SHELL, "--suite=evals", "--max-runs=1") as client:
        yield client


def sleeping():
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == SLEEP.split()]


def test_every_route_needs_the_token_and_a_browsers_password_only_reads(api):
    token = api.headers["Authorization"].split()[1]
    for path in ("/suites", "/runs", "/../../docs", "/../../openapi.json"):
        assert api.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert api.get("/suites", auth=("anyone", token)).status_code == 200
    assert api.post("/run", auth=("anyone", token)).status_code == 401


def test_listings_give_no_test_or_solution_away(api):
    assert [(each["name"], each["tasks"]) for each in api.get("/suites").json()] == [("evals", 3)]
    tasks = api.get("/tasks", params={"suite": "evals"})
    assert [each["id"] for each in tasks.json()] == ["good", "-bad one", "slow"]
    assert "SECRET" not in tasks.text


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ('{"agent": "command:id"}', 422, "body.agent"),
        ('{"suite": "/etc"}', 404, "Available: evals"),
        ('{"tasks": ["\\ud800"]}', 404, "unknown task"),
        ('{"timeoutMs": "soon"}', 422, "body.timeoutMs"),
        ('{"maxTier": 0}', 404, "no task is in tier 0"),
        ("{", 422, "JSON"),
        (" " * 300_000, 413, "limit"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused_with_its_cause(api, body, status, said):
    answer = api.post("/run", content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, said in answer.json()["detail"]) == (status, True), answer.text


def test_a_run_answers_with_its_whole_result_and_can_be_opened_later(api):
    result = api.post("/run", json={"tasks": ["good", "-bad one"], "maxIterations": 7, "timeoutMs": 90_000}).json()
    assert [(each["verdict"], each["limits"]["turns"], each["limits"]["seconds"]) for each in result["records"]] == [
        ("pass", 7, 90),
        ("fail", 7, 90),
    ]
    assert result["id"] in [each["id"] for each in api.get("/runs").json()]
    assert api.get(f"/runs/{result['id']}").json()["summary"] == result["summary"]
    assert "-bad one" in api.get(f"/runs/{result['id']}/report").text
    assert api.get("/runs/%2e%2e/report").status_code == 404


def test_a_stream_tells_of_each_trial(api):
    text = api.post("/run/stream", json={"maxTier": 1}).text
    events = [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)\n\n", text)]
    assert [(name, data.get("task")) for name, data in events] == [
        ("task-start", "good"),
        ("task-done", "good"),
        ("done", None),
    ]
    assert ": heartbeat\n" in text


@pytest.mark.parametrize("route", ["/run", "/run/stream"])
def test_runs_at_once_are_capped_and_a_client_that_leaves_cancels_its_run(api, route):
    body = '{"tasks": ["slow"]}'
    head = f"Authorization: {api.headers['Authorization']}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection((api.base_url.host, api.base_url.port)) as client:
        client.sendall(f"POST /api/benchmark{route} HTTP/1.1\r\nHost: x\r\n{head}\r\n\r\n{body}".encode())
        wait_until(sleeping)
        assert api.post("/run").status_code == 429
    wait_until(lambda: not any(each["running"] for each in api.get("/runs").json()))
    assert not sleeping()


def test_the_operators_mistake_shows_at_the_start(project):
    outcome = project.codebench("serve", "--port=0", "--agent=nobody")
    assert (outcome.code, "unknown agent 'nobody'" in outcome.output) == (2, True)


@pytest.mark.full
def test_schemathesis_finds_no_fault(project):
    project.tasks({"id": "a", "verify": "exit_0"})
    with serving(project, "--agent=noop", "--suite=evals", env={"CODEBENCH_TOKEN": "dummy-token"}) as client:
        schema = str(client.base_url.copy_with(path="/openapi.json"))
        options = ["-H", "Authorization: Bearer dummy-token", "--max-examples=15", "--seed=1", "--request-timeout=120"]
        done = subprocess.run(
            [sys.executable, "-m", "schemathesis.cli", "run", schema, *options],
            cwd=project.path,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 7" in done.stdout


@pytest.mark.integration
def test_a_killed_server_takes_its_run_with_it(project):
    project.tasks({"prompt": SLEEP, "verify": "exit_0"})
    with serving(project, SHELL, "--suite=evals") as client, client.stream("POST", "/run/stream"):
        (agent,) = wait_until(sleeping)
        next(each for each in agent.parents() if "serve" in each.cmdline()).kill()
        wait_until(lambda: not sleeping(), seconds=20)
