"""What only the container sandboxes do. test_conformance.py has the rest."""

import io
import json
import secrets
import signal
import socket
import subprocess
import tarfile
from contextlib import ExitStack

import pytest
from containers import engine
from sessions import eventually, long_sleep, open_session, python, running, sh, wheel

from pytest_codebench.core.errors import TrialError, WorkspaceTooLarge
from pytest_codebench.sandbox.container import streams
from pytest_codebench.sandbox.container.engines import Docker, Podman
from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.model import Dockerfile, Limits

slow = pytest.mark.integration
both = pytest.mark.parametrize("found", ["podman", "docker"], indirect=True)


@pytest.fixture
def found(request):
    with engine(getattr(request, "param", "podman")) as made:
        yield made


@pytest.fixture
def start(found, tmp_path):
    sandbox = Podman() if found.program == "podman" else Docker()
    with ExitStack() as cleanup:
        yield lambda **settings: open_session(sandbox, tmp_path / secrets.token_hex(4), cleanup, **settings)


def stream(*entries):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, kind, target in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.size = kind, target, 5 * (kind == tarfile.REGTYPE)
            archive.addfile(entry, io.BytesIO(b"hello"))
    return io.BytesIO(data.getvalue())


@pytest.mark.parametrize("name", ["../out", "/etc/out", "a/../../out"])
def test_a_name_that_leads_out_of_a_stream_is_refused(tmp_path, name):
    with pytest.raises(ValueError, match="not inside"):
        streams.unpacked(stream((name, tarfile.REGTYPE, "")), tmp_path, 100)


def test_nothing_is_written_through_a_streams_links_and_its_size_is_bounded(tmp_path):
    (store := tmp_path / "store").mkdir()
    entries = [("a", tarfile.SYMTYPE, str(tmp_path)), ("a/b", tarfile.REGTYPE, ""), ("c", tarfile.LNKTYPE, "a/b")]
    tree = streams.unpacked(stream(*entries, ("device", tarfile.CHRTYPE, "")), store, 5)
    assert {path: entry.read() for path, entry in tree.items()} == {"a/b": b"hello", "c": b"hello"}
    assert list(tmp_path.iterdir()) == [store]
    with pytest.raises(WorkspaceTooLarge):
        streams.unpacked(stream(*entries), store, 4)


def test_a_missing_client_is_a_problem(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not installed" in Podman().problem()


@slow
def test_a_daemon_that_is_down_is_a_problem(monkeypatch, tmp_path, need):
    need("docker")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/s")
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    assert "docker info" in Docker().problem()


@slow
def test_an_image_that_cannot_be_had_is_an_error(start):
    with socket.socket() as closed, pytest.raises(TrialError, match=r"podman pull .*/none"):
        closed.bind(("127.0.0.1", 0))
        start(image=f"127.0.0.1:{closed.getsockname()[1]}/none")


@slow
@both
def test_a_workspace_in_an_image_that_is_built_once_by_content(found, start, project):
    def image(name, word):
        project.write(f"{name}/given", word)
        lines = f"FROM {found.busybox}\nWORKDIR /app\nCOPY given .\nRUN head -c 16 /dev/urandom >/built\n"
        return Dockerfile(dockerfile=project.write(f"{name}/Dockerfile", lines))

    session = start(image=image("first", "one"), workdir=".", limits=Limits(workspace_mb=1))
    assert (session.root, session.host, session.get()["given"].read()) == ("/app", None, b"one")
    given = {"é x.bin": trees.file_entry(bytes(range(256))), "bin/run": trees.file_entry("echo", 0o755)}
    given |= {"-link": trees.Entry("link", b"bin/run"), "empty": trees.FOLDER}
    sh(session, "mkdir -p bin/run/in-the-way; mkfifo pipe")
    session.put({**given, "given": None})
    session.end()
    assert trees.difference(given, session.get()) == {}
    assert list(session.get("bin")) == ["bin/run"]
    assert session.read("é x.bin", 200) == bytes(range(200))
    for use in (lambda: session.read("pipe", 1), lambda: session.read("none", 1), lambda: session.get("none")):
        with pytest.raises(OSError):
            use()
    built = sh(session, "head -c 1500000 /dev/zero >large; md5sum /built").stdout
    with pytest.raises(WorkspaceTooLarge):
        session.get()
    sh(session, "rm -r /app")
    assert session.get() == {}
    assert sh(start(image=image("moved", "one"), workdir="/new"), "md5sum /built; pwd").stdout == f"{built}/new\n"
    assert start(image=image("first", "two"), workdir=".").get()["given"].read() == b"two"


@slow
def test_an_image_without_python_reaches_our_listener(found, start, project, monkeypatch):
    monkeypatch.setenv("CODEBENCH_IMAGE", found.python)
    session = start(image=Dockerfile(dockerfile=project.write("Dockerfile", f"FROM {found.busybox}")))
    with session.listen() as listener:
        sh(session, "echo hi | nc -w 1 $1 $2 >/dev/null 2>&1 &", *listener.getsockname())
        listener.settimeout(30)
        with listener.accept()[0] as connection:
            assert connection.recv(9) == b"hi\n"


@slow
def test_a_command_that_hides_from_its_deadline_ends_anyway(found, start):
    session, sleep = start(image=found.busybox), long_sleep()
    assert sh(session, f"rm /dev/shm/.codebench-*; {sleep}", interrupt=lambda: running(sleep)).timed_out
    assert not running(sleep)
    assert sh(session, "echo still here").stdout == "still here\n"


@slow
def test_requirements_come_with_the_users_pip_settings_and_our_packages_do_not(found, start, tmp_path, monkeypatch):
    (wheels := tmp_path / "wheels").mkdir()
    wheel(wheels, "sample")
    monkeypatch.setenv("PIP_FIND_LINKS", str(wheels))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    code = "from importlib.util import find_spec as f; print(*filter(f, ['sample', 'pytest', 'pydantic', 'yaml']))"
    session = start(image=found.python, requirements=("sample==1.0",))
    assert python(session, code).stdout == "sample pytest\n"
    assert "PIP_FIND_LINKS" not in found.run("image", "inspect", session.launch.image)
    found.run("rmi", "--force", session.launch.image)
    with pytest.raises(TrialError, match="sample==2"):
        start(image=found.python, requirements=("sample==2",))


@slow
def test_tasks_run_in_the_image_that_replaces_theirs(found, project):
    task = {
        "image": "example.com/replaced",
        "workspace": {"files": {"app.py": "x = 0", "tests/test_it.py": "import app\ndef test_it(): assert app.x"}},
        "solution": {"files": {"app.py": "import os; x = os.getcwd() in ('/workspace', '/app')"}},
        "expected_tests": ["tests/test_it.py::test_it"],
        "verify": [{"pytest": ["tests"]}],
    }
    wrong = {**task, "id": "wrong", "solution": None, "solve": "true"}
    project.tasks({**task, "id": "mounted"}, {**task, "id": "inside", "workdir": "/app"}, wrong)
    outcome = project.pytest("--agent=reference", "--sandbox=podman", "evals", env={"CODEBENCH_IMAGE": found.python})
    assert outcome.verdicts == {"mounted": ("pass", None), "inside": ("pass", None), "wrong": ("fail", "tests-failed")}
    assert {record["sandbox"] for record in outcome.lines} == {"podman"}


@slow
@both
def test_no_container_or_saved_image_outlives_a_sigkill_of_pytest(found, project, tmp_path):
    sleep = long_sleep()
    project.tasks({"id": "slow", "image": found.busybox, "setup": "touch /x", "solve": sleep, "verify": "exit_0"})
    options = ("--agent=reference", f"--sandbox={found.program}", "evals")
    with project.start(*options, env={"TMPDIR": str(tmp_path)}) as process:
        try:
            assert eventually(lambda: running(sleep))
            [container] = found.containers(using=tmp_path)
            saved = json.loads(found.run("inspect", container))[0]["Image"].removeprefix("sha256:")
            assert saved in found.run("images", "--quiet", "--no-trunc")
        finally:
            process.send_signal(signal.SIGKILL)
    assert eventually(lambda: not found.containers(using=tmp_path))
    # podman's listing fails while an image is being removed, so it is asked for only afterwards.
    assert eventually(
        lambda: subprocess.run([found.program, "image", "inspect", saved], capture_output=True).returncode
    )
    assert saved not in found.run("images", "--quiet", "--no-trunc")
    assert not running(sleep)
