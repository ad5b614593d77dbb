"""An engine that sees neither our files nor our network, as with Docker Desktop, Colima or a remote DOCKER_HOST."""

import threading
from contextlib import ExitStack
from dataclasses import replace

import pytest
from agent_programs import PACKAGES
from containers import engine_apart
from model_server import ModelServer, Say
from sessions import open_session, python, sh

from pytest_codebench.agents.programs import programs
from pytest_codebench.sandbox.container.engines import Docker, Podman
from pytest_codebench.sandbox.container.packages import volume_of
from pytest_codebench.tasks.model import Limits

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

ECHO_MANY = """
import concurrent.futures, os, socket, sys
def echoed(size):
    data = os.urandom(size)
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read() == data
print(all(concurrent.futures.ThreadPoolExecutor(8).map(echoed, [0, 1, 3 << 20, *range(300)])))
"""


def echo(listener):
    def answer(connection):
        with connection, connection.makefile("rb") as file:
            connection.sendall(file.read())

    while True:
        threading.Thread(target=answer, args=(listener.accept()[0],), daemon=True).start()


@pytest.mark.parametrize("kind", [Docker, Podman])
def test_the_tunnel_carries_many_connections_and_outlasts_a_kill(kind, tmp_path):
    with engine_apart(kind.name) as found, ExitStack() as cleanup:
        session = open_session(kind(), tmp_path, cleanup, image=found.python, limits=Limits(cpus=4096))
        port = (listener := session.listen()).getsockname()[1]
        threading.Thread(target=echo, args=(listener,), daemon=True).start()
        assert (session.host, python(session, ECHO_MANY, port).output) == (None, "True\n")
        sh(session, f"killall python3; sleep 1; until nc 127.0.0.1 {port} </dev/null; do sleep 1; done")
        assert python(session, ECHO_MANY, port).output == "True\n"
        session.end()
        assert "ConnectionRefusedError" in python(session, ECHO_MANY, port).output


def test_installs_scripts_and_verdicts_travel_as_streams(project):
    task = {
        "install": 'echo cached >"$HOME/cache"; echo made >installed; echo system >/opt-file',
        "setup": "echo set-up >prepared",
        "workspace": {"files": {"app.py": "x = 0", "tests/test_it.py": "import app\ndef test_it(): assert app.x"}},
        "expected_tests": ["tests/test_it.py::test_it"],
        "build": ['test "$(cat ~/cache installed /opt-file prepared | xargs)" = "cached made system set-up"'],
        "verify": {"pytest": "tests"},
    }
    project.write("agent.sh", 'eval "$(cat)"')
    project.tasks({**task, "id": "right", "prompt": "echo 'x = 1' >app.py"}, {**task, "id": "idle", "prompt": "true"})
    with engine_apart("docker") as found:
        env = {"CODEBENCH_IMAGE": found.python}
        outcome = project.pytest("--agent=command:sh agent.sh", "--sandbox=docker", "evals", env=env)
        doctor = project.codebench("doctor", "--sandbox=docker", env=env)
        for image in found.run("images", "--quiet", "codebench-install").split():
            assert (
                found.run("run", "--rm", "--network=none", image, "find", "/workspace", "/codebench", "-type", "f")
                == ""
            )
            found.run("rmi", "--force", image)
    assert outcome.verdicts == {"right": ("pass", None), "idle": ("fail", "tests-failed")}, outcome.output
    assert outcome.file(outcome.records["right"], "changes.diff").read_text().count("+++") == 1
    assert doctor.code == 0, doctor.output


CALLS = {
    "claude-code": [("Bash", {"command": "echo right >notes.txt"})],
    "qwen-code": [("run_shell_command", {"command": "echo right >notes.txt", "is_background": False})],
    "mini-swe-agent": [("bash", {"command": "echo right >notes.txt"})],
}
SUBMIT = ("bash", {"command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"})


@pytest.mark.parametrize("agent", CALLS)
def test_a_preset_is_installed_once_and_solves_a_task_in_an_image_without_node(project, agent):
    """The second engine has no network at all, so it can only use what the first has installed."""
    package = replace(programs()[agent].as_package(), version=PACKAGES[agent][2])
    last = Say("Done.", [SUBMIT] * (agent == "mini-swe-agent"))
    project.tasks({"image": {"dockerfile": "Dockerfile"}, "verify": "file_contains:notes.txt:right"})
    for network in (True, False):
        with (
            engine_apart("docker", network=network, node=True) as found,
            ModelServer([Say(calls=CALLS[agent]), last]) as server,
        ):
            if network:
                found.run("volume", "rm", "--force", volume_of(package))
            project.write("evals/Dockerfile", f"FROM {found.node}\nRUN rm /usr/bin/node /usr/bin/npm\n")
            options = [f"--base-url={server.url}", "--model=m", f"--agent-option=version={PACKAGES[agent][2]}"]
            env = {"CODEBENCH_IMAGE": found.node, "OPENAI_API_KEY": "dummy-key", "ANTHROPIC_API_KEY": "dummy-key"}
            outcome = project.pytest("evals", f"--agent={agent}", "--sandbox=docker", *options, env=env)
        record = outcome.record
        assert (record["verdict"], record["agent_version"]) == ("pass", PACKAGES[agent][2]), outcome.output
        assert (record["usage_source"], record["turns"]) == ("metered", len(server.requests))
