"""xdist's own socket and ssh workers, on loopback, where they cannot see the controller's run folder."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
from model_server import ModelServer, by_turn, call
from project import wait_until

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


def test_results_and_transcripts_reach_the_controller_and_the_budget_is_shared_out(project, need):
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
        assert sorted(each["reason"] or "" for each in capped.lines) == [""] * 4 + ["budget"] * 2, capped.output
        assert len(model.requests) == 8
        resumed = project.pytest("--resume=out", "--max-requests=16", *workers, env=env)
    assert (resumed.code, len(model.requests)) == (0, 12), resumed.output
    for record in resumed.records.values():
        assert "write_file" in resumed.file(record, "trajectory.json").read_text()
        assert "+remote" in resumed.file(record, "changes.diff").read_text()
    assert not (checkout / "out").exists()
