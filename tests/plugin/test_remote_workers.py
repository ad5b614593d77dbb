"""xdist's own workers, on loopback or in a container, where they cannot see the controller's run folder."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import threading
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from containers import engine
from model_server import ModelServer, by_turn, call
from project import wait_until

import pytest_codebench
from pytest_codebench.providers.budget import Budget

pytestmark = pytest.mark.integration


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    return any(each.laddr.port == port and each.status == "LISTEN" for each in psutil.net_connections("tcp"))


@contextmanager
def elsewhere(project, need, argv, port):
    """A server that finds an empty folder where the controller's project is, and has none of its variables."""
    wrapper = [need("bwrap"), "--dev-bind", "/", "/", "--tmpfs", project.path, "--die-with-parent", "--chdir", "/"]
    env = {"PATH": os.environ["PATH"], "CODEBENCH_CACHE": os.environ["CODEBENCH_CACHE"]}
    with subprocess.Popen([*wrapper, *argv], env=env, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: listening(port))
            yield
        finally:
            server.kill()


@contextmanager
def socket_worker(project, need, checkout):
    port = free_port()
    with elsewhere(project, need, [sys.executable, "-m", "execnet.script.socketserver", f"127.0.0.1:{port}"], port):
        yield f"socket=127.0.0.1:{port}//chdir={checkout}"


@contextmanager
def ssh_worker(project, need, checkout):
    port, key = free_port(), checkout.with_name("key")
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    os.makedirs("/run/sshd", exist_ok=True)
    settings = [
        f"ListenAddress=127.0.0.1:{port}",
        f"HostKey={key}",
        f"AuthorizedKeysFile={key}.pub",
        "StrictModes=no",
        "PidFile=none",
    ]
    settings += ["PasswordAuthentication=no", "UsePAM=yes"]
    client = f"-F /dev/null -p {port} -i {key} -oIdentitiesOnly=yes "
    client += "-oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null"
    with elsewhere(
        project, need, [need("/usr/sbin/sshd"), "-D", "-f", "/dev/null", *(f"-o{each}" for each in settings)], port
    ):
        yield f"ssh={client} {getpass.getuser()}@127.0.0.1//python={sys.executable}//chdir={checkout}"


def test_results_and_transcripts_reach_the_controller_and_one_budget_holds(project, need):
    project.tasks(*({"id": f"t{n}", "verify": "file_contains:a.txt:remote"} for n in range(6)))
    checkout = shutil.copytree(project.path, project.path.with_name("checkout"))
    script = by_turn(call("write_file", path="a.txt", content="remote"), "Done.")
    with (
        ModelServer(script) as model,
        socket_worker(project, need, checkout) as first,
        ssh_worker(project, need, checkout) as second,
    ):
        workers = ["-d", "--tx", first, "--tx", second]
        env = {"CODEBENCH_BASE_URL": model.url}
        capped = project.pytest(
            "--agent=openai@m", "--suite=evals", "--run-dir=out", "--max-requests=8", *workers, env=env
        )
        reasons = [each["reason"] for each in capped.lines]
        assert (set(reasons), len(reasons), len(model.requests)) == ({None, "budget"}, 6, 8), capped.output
        resumed = project.pytest("--resume=out", "--max-requests=16", "--concurrency=2", *workers, env=env)
    assert (resumed.code, len(model.requests)) == (0, 8 + 2 * reasons.count("budget")), resumed.output
    assert Budget(folder=resumed.run).spent().tokens == 120 * len(model.requests)
    for record in resumed.records.values():
        assert "write_file" in resumed.file(record, "trajectory.json").read_text()
        assert "+remote" in resumed.file(record, "changes.diff").read_text()
    assert not (checkout / "out").exists()


KILLING = """
import os, pathlib, signal, pytest

@pytest.hookimpl(tryfirst=True)
def pytest_runtest_logstart(nodeid):
    if "t03" in nodeid and "PYTEST_XDIST_WORKER" in os.environ and not pathlib.Path("killed").exists():
        pathlib.Path("killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("remote", [False, True])
def test_workers_wait_on_many_trials_and_a_killed_one_loses_none_that_it_finished(project, remote):
    """It dies when t03 has finished, and is not yet reported."""
    project.write("conftest.py", KILLING)
    project.tasks(*({"id": f"t{n:02}", "prompt": f"t{n:02}", "verify": "stdout_contains:Done"} for n in range(24)))
    checkout, together = shutil.copytree(project.path, project.path.with_name("checkout")), threading.Barrier(8)

    def script(request):
        if any(request is first for first in model.requests[:8]):
            together.wait(120)
        return "Done."

    with ModelServer(script) as model:
        workers = ["-d", f"--tx=2*popen//chdir={checkout}"] if remote else ["-n2"]
        options = (f"--base-url={model.url}", "--concurrency=4", "--max-requests=100", *workers)
        outcome = project.pytest("--agent=openai@m", "--suite=evals", *options)
    assert "replacing crashed worker" in outcome.output and not together.broken, outcome.output
    assert sorted(each["task"] for each in outcome.lines) == [f"t{n:02}" for n in range(24)], outcome.output
    assert (outcome.code, "24 passed" in outcome.output) == (0, True), outcome.output
    assert [request.history[-1]["content"] for request in model.requests].count("t03") == 1


def test_a_worker_in_a_container_is_reached_through_exec(project):
    """As with `kubectl exec`: it has its own Python, its own paths and no network."""
    project.tasks(*({"id": f"t{n}", "prompt": "hostname > a", "verify": "file_contains:a:pod-1"} for n in range(4)))
    mounts = {
        sysconfig.get_path("purelib"): "/site:ro",
        Path(pytest_codebench.__file__).parent: "/src/pytest_codebench:ro",
        shutil.copytree(project.path, project.path.with_name("checkout")): "/project",
    }
    options = ["--detach", "--rm", "--network=none", "--hostname=pod-1", "--env=PYTHONPATH=/src:/site"]
    options += [f"--volume={path}:{inside}" for path, inside in mounts.items()]
    with engine("podman") as podman:
        pod = podman.run("run", *options, podman.python, "sleep", "300").strip()
        try:
            worker = f"--tx=popen//python=podman exec -i {pod} python3//chdir=/project"
            run = ("--agent=command:sh -c {prompt}", "--suite=evals", "--sandbox=local", "--concurrency=2")
            outcome = project.pytest(*run, "-d", worker, "-p", "no:cacheprovider")
        finally:
            podman.run("kill", pod)
    assert (outcome.code, len(outcome.lines)) == (0, 4), outcome.output
    assert "+pod-1" in outcome.file(outcome.lines[0], "changes.diff").read_text()
