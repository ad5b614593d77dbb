"""Which sandbox `auto` takes, and what a run says about the gaps that are left."""

import json
import socket
import tempfile
from types import SimpleNamespace
from typing import get_args

import pytest
from project import SHELL

from pytest_codebench.sandbox import gaps
from pytest_codebench.sandbox.base import Protection
from pytest_codebench.sandbox.builtin import choose_sandbox

EVERYTHING = set(get_args(Protection))


@pytest.fixture
def daemon(monkeypatch):
    monkeypatch.setattr(gaps, "DAEMON_SOCKETS", ())
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.create_server(f"{folder}/s", family=socket.AF_UNIX):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        yield f"{folder}/s"


def machine(**working):
    """A registry whose sandboxes work if they are named, and stop all but what is given."""

    def make(name):
        stops = EVERYTHING - working.get(name, set())
        return SimpleNamespace(name=name, stops=stops, problem=lambda: None if name in working else "absent")

    return SimpleNamespace(get=lambda kind, name: lambda: make(name))


def test_auto_prefers_a_sandbox_that_keeps_a_daemon_out_of_reach(daemon, monkeypatch):
    both = machine(landlock={"sockets", "network"}, docker=set())
    assert choose_sandbox("auto", both).name == "docker"
    assert choose_sandbox("landlock", both).name == choose_sandbox("auto", both, harmless=True).name == "landlock"
    assert gaps.isolation(choose_sandbox("auto", machine(landlock={"sockets"}))).daemon == daemon
    monkeypatch.setenv("DOCKER_HOST", "tcp://127.0.0.1:1")
    assert choose_sandbox("auto", both).name == "docker"
    monkeypatch.setenv("DOCKER_HOST", f"unix://{daemon}-gone")
    assert choose_sandbox("auto", both).name == "landlock"


def test_the_mend_names_what_this_machine_lacks(tmp_path, monkeypatch):
    (tmp_path / "kernel").mkdir()
    (tmp_path / "kernel/apparmor_restrict_unprivileged_userns").write_text("1\n")
    (tmp_path / "kernel/unprivileged_userns_clone").write_text("1\n")
    monkeypatch.setattr(gaps, "KERNEL_SETTINGS", tmp_path)
    monkeypatch.setattr("os.getuid", lambda: 1001)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert gaps.isolation(choose_sandbox("auto", machine(landlock={"processes"}))).lines() == [
        "landlock does not stop: processes. To mend: "
        "sudo apt-get install bubblewrap && sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
    ]


LEAKY = """
from pytest_codebench.sandbox import gaps
from pytest_codebench.sandbox.host.local import Local

gaps.DAEMON_SOCKETS = ()

class Leaky(Local):
    name, stops = "leaky", frozenset({"reads", "writes", "network", "metadata", "signals"})

def pytest_codebench_sandboxes():
    return {"leaky": Leaky}
"""


@pytest.mark.parametrize("remote", [False, pytest.param(True, marks=pytest.mark.integration)])
def test_the_terminal_and_the_runs_files_say_what_is_not_stopped(project, daemon, remote):
    project.write("conftest.py", LEAKY)
    project.tasks({"prompt": "true", "verify": "exit_0"})
    workers = ["-d", f"--tx=popen//chdir={project.path}"] if remote else []
    outcome = project.pytest(SHELL, "--suite=evals", "--sandbox=leaky", *workers)
    texts = [outcome.output, *((outcome.run / name).read_text() for name in ("report.md", "report.html"))]
    for text in texts:
        assert "leaky does not stop: sockets, processes, resources" in text
        assert f"WARNING: an agent can reach the container daemon at {daemon}" in text
    assert json.loads((outcome.run / "run.json").read_text())["isolation"][0]["daemon"] == daemon


ON_A_RUNNER = """
from pytest_codebench.sandbox.host.landlock import Landlock

Landlock.ways = ((0, True),)
"""


@pytest.mark.integration
def test_landlock_gives_bubblewraps_verdict_or_an_error_that_names_the_difference(project):
    def task(name, work, prompt="true"):
        files = {"test_it.py": f"import multiprocessing, os, socket, tempfile\ndef test_it():\n    {work}\n"}
        return {"id": name, "prompt": prompt, "checks": {"files": files}, "expected_tests": ["test_it.py::test_it"]}

    tasks = [
        task("terminal", "os.openpty()"),
        task("server", "own = socket.create_server(('', 0)); socket.create_connection(own.getsockname())"),
        task("wrong", "os.mkdir(own := tempfile.mktemp(), 0); os.mkdir(own + '/a')"),
        task("tmp", "tempfile.mkdtemp(dir='/tmp')"),
        task("locks", "multiprocessing.Lock()"),
        task("agent-tmp", "open('a')", "echo >/tmp/codebench_a && cp /tmp/codebench_a a"),
    ]
    project.tasks(*({**each, "verify": {"pytest": "test_it.py"}} for each in tasks))
    right = {each["id"]: ("pass", None) for each in tasks} | {"wrong": ("fail", "tests-failed")}
    for sandbox in ("bubblewrap", "landlock"):
        assert project.pytest(SHELL, "--suite=evals", f"--sandbox={sandbox}").verdicts == right
    project.write("conftest.py", ON_A_RUNNER)
    outcome = project.pytest(SHELL, "--suite=evals", "--sandbox=landlock")
    errors = {each["task"]: each["detail"] for each in outcome.lines if each["verdict"] == "error"}
    assert {name: verdict for name, verdict in outcome.verdicts.items() if name not in errors}.items() < right.items()
    assert sorted(errors) == ["agent-tmp", "tmp"], outcome.output
    assert all("differs from bubblewrap here: /" in detail for detail in errors.values())
