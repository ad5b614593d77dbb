"""A session that is forked from a template is as confined as one that bubblewrap starts."""

import json
import os
import socket
import tempfile
from contextlib import ExitStack

import pytest
from sessions import UnforkedBubblewrap, open_session, python, sh

from pytest_codebench.core.process import kill_family
from pytest_codebench.sandbox import bubblewrap
from pytest_codebench.sandbox.bubblewrap import Bubblewrap
from pytest_codebench.sandbox.stage import Stage
from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.model import Limits, Task
from pytest_codebench.verify.base import VerifyContext, Work
from pytest_codebench.verify.python_run import PythonVerifier

pytestmark = pytest.mark.integration

STATE = """
import json, os, re
mounts = [line.split()[4:6] for line in open("/proc/self/mountinfo")]
print(json.dumps({
    "writable": sorted({path for path, flags in mounts if flags.startswith("rw")}),
    "setuid": [path for path, flags in mounts if "nosuid" not in flags],
    "top": sorted(os.listdir("/")),
    "settings": os.statvfs("/proc/sys").f_flag & os.ST_RDONLY,
    "powers": [re.findall(r"(?m)^(?:Cap|NoNew|Uid|Gid).*", open(f"/proc/{pid}/status").read()) for pid in (1, "self")],
    "processes": len([name for name in os.listdir("/proc") if name.isdigit()]),
    "leader": os.getsid(1),
    "namespaces": [os.readlink(f"/proc/self/ns/{name}") for name in "cgroup ipc mnt net pid user uts".split()],
}))
"""


@pytest.fixture
def opened(tmp_path):
    """Opens sessions side by side, as those of a run are."""
    with ExitStack() as cleanup:
        yield lambda sandbox, name, **settings: open_session(sandbox, tmp_path / name, cleanup, **settings)


def state(session):
    return json.loads(python(session, STATE).stdout.replace(str(session.spec.folder.parent), "OWN"))


def test_a_fork_has_the_mounts_and_powers_of_a_started_one_and_its_own_namespaces(opened):
    sandbox = Bubblewrap()
    started = state(opened(UnforkedBubblewrap(), "started"))
    first, second = (state(opened(sandbox, name)) for name in ("first", "second"))
    assert (sandbox.forks, len(sandbox._templates)) == (True, 1)
    assert len({name for each in (started, first, second) for name in each.pop("namespaces")}) == 21
    in_a_fork = {"/dev/shm", "OWN", "OWN/session/home", "OWN/session/tmp"}
    started["writable"] = sorted({*started["writable"], *in_a_fork} - {"/dev", "OWN/session"})
    assert first == second == started
    assert bool(first["settings"]) is (os.getuid() == 0)


def test_forks_share_nothing(opened):
    sandbox = Bubblewrap()
    first, second = opened(sandbox, "first"), opened(sandbox, "second")
    marks = [f"{each}/mark" for each in ("/tmp", "/dev/shm", first.root, first.temp, first.home, first.spec.folder)]
    assert sh(first, 'touch "$@"', *marks).code == 0
    assert sh(second, 'for each; do ls "$each" "/proc/1/root$each"; done', *marks).stdout == ""
    with first.listen() as listener:
        knock = f"import socket; print(socket.socket().connect_ex({listener.getsockname()}) == 0)"
        assert [python(each, knock).stdout for each in (first, second)] == ["True\n", "False\n"]
    assert not list(second.spec.folder.parent.rglob("mark"))


def test_what_a_fork_keeps_in_memory_has_the_limit_of_the_workspace(opened):
    session = opened(Bubblewrap(), "small", limits=Limits(workspace_mb=2))
    fill = 'head -c 1500000 /dev/zero > "$VIRTUAL_ENV/$1"'
    assert sh(session, fill, "first").code == 0
    assert "No space left" in sh(session, fill, "second").output


def test_a_template_that_has_died_is_replaced(opened):
    sandbox = Bubblewrap()
    assert sh(opened(sandbox, "first"), "true").code == 0
    [template] = sandbox._templates.values()
    kill_family(template._popen)
    template._control.recv(1, socket.MSG_PEEK)
    assert (sh(opened(sandbox, "second"), "true").code, sandbox.forks) == (0, True)


def test_where_forking_fails_each_session_is_started_by_bubblewrap(opened, monkeypatch):
    monkeypatch.setattr(bubblewrap, "NEW_ROOT", "/elsewhere")
    sandbox = Bubblewrap()
    assert (state(opened(sandbox, "first"))["processes"], sandbox.forks) == (2, False)


FILES = {
    "é x.bin": trees.file_entry(bytes(range(256)) * 400, 0o666),
    "a/b/run.sh": trees.file_entry("#!/bin/sh\necho ran", 0o755),
    "a/b-c/kept": trees.file_entry("", 0o400),
    "a/empty": trees.FOLDER,
}
LOOK = """find . -printf '%p %y %m\\n' | sort; cksum ./*.bin; a/b/run.sh; pwd
for each in . "$HOME" "$TMPDIR" /tmp; do touch "$each/new" && echo wrote; done"""


@pytest.fixture
def staged(tmp_path, monkeypatch):
    """Makes stages whose folders are in tmp_path."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ExitStack() as cleanup:
        yield lambda sandbox, **keys: cleanup.enter_context(Stage(sandbox, Task(prompt="-", verify="pytest", **keys)))


def for_commands(stage, files=FILES):
    workspace = stage.open(files)
    workspace.commands_only = True
    return workspace


def test_a_workspace_in_memory_is_like_one_on_disk_and_as_confined(staged, tmp_path):
    stage = staged(Bubblewrap())
    seen = []
    for open_it in (stage.open, lambda files: for_commands(stage, files)):
        workspace = open_it(FILES)
        seen.append((workspace.run(LOOK), state(workspace.session), workspace.session.host is None))
    (on_disk, its_state, no), (in_memory, own_state, yes) = seen
    assert (in_memory, no, yes) == (on_disk, False, True)
    assert on_disk.stdout.endswith(f"ran\n{stage.folder}/workspace\n" + "wrote\n" * 4)
    assert set(own_state.pop("writable")) == {each for each in its_state.pop("writable") if "OWN/" not in each}
    assert not any(os.readlink(f"/proc/self/ns/{each.split(':')[0]}") == each for each in own_state["namespaces"])
    assert {**own_state, "namespaces": None} == {**its_state, "namespaces": None}
    assert list(tmp_path.rglob("*")) == [stage.folder]


def test_workspaces_in_memory_share_nothing_even_at_one_path(staged, tmp_path):
    sandbox = Bubblewrap()
    first, second = (for_commands(staged(sandbox)) for _ in range(2))
    marks = 'mark "$HOME/mark" "$TMPDIR/mark" /tmp/mark /dev/shm/mark'
    assert first.run(f"touch {marks}; ls {marks}").stdout.count("mark") == 5
    assert (second.run(f"ls {marks}").stdout, second.root) == ("", first.root)
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("folder", [".", "$HOME", "$TMPDIR", "/tmp"])
def test_a_workspace_in_memory_keeps_to_its_limit(staged, folder):
    workspace = for_commands(staged(Bubblewrap(), limits={"workspace_mb": 2}))
    fill = f'head -c 1500000 /dev/zero > "{folder}/$0"'
    assert workspace.run(["sh", "-c", fill, "first"]).code == 0
    assert "No space left" in workspace.run(["sh", "-c", fill, "second"]).output


def test_the_folders_of_a_workspace_in_memory_have_one_limit_together(staged):
    workspace = for_commands(staged(Bubblewrap(), limits={"workspace_mb": 2}))
    assert workspace.run("head -c 1500000 /dev/zero > first").code == 0
    assert "No space left" in workspace.run("head -c 1500000 /dev/zero > /tmp/second").output


@pytest.mark.parametrize(
    ("sandbox", "keys", "more"),
    [
        (Bubblewrap, {}, {"link": trees.Entry("link", b"a")}),
        (Bubblewrap, {}, {"large": trees.file_entry(bytes(1 << 18))}),
        (Bubblewrap, {}, {str(n): trees.FOLDER for n in range(64)}),
        (Bubblewrap, {"network": True}, {}),
        (UnforkedBubblewrap, {}, {}),
    ],
)
def test_what_cannot_be_in_memory_is_on_disk(staged, sandbox, keys, more):
    workspace = for_commands(staged(sandbox(), **keys), FILES | more)
    assert workspace.run("a/b/run.sh").stdout == "ran\n"
    assert workspace.files().keys() == (FILES | more).keys()


@pytest.mark.parametrize(("size", "outcome"), [(1, "passed"), (300_000, "failed")])
def test_a_python_check_runs_in_memory_if_its_workspace_is_small(staged, size, outcome):
    stage, files = staged(Bubblewrap()), {"data": trees.file_entry(bytes(size))}
    check = PythonVerifier("import os, sys; assert os.stat('data').st_dev == os.stat(sys.prefix).st_dev")
    evidence = check.verify(VerifyContext(stage.task, Work(), files, files, 30, stage.open))
    assert evidence.results["python"].outcome == outcome
