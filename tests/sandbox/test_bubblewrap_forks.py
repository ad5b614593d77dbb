"""A session that is forked from a template is as confined as one that bubblewrap starts."""

import json
import os
import socket
from contextlib import ExitStack

import pytest
from sessions import UnforkedBubblewrap, open_session, python, sh

from pytest_codebench.core.process import kill_family
from pytest_codebench.sandbox import bubblewrap
from pytest_codebench.sandbox.bubblewrap import Bubblewrap
from pytest_codebench.tasks.model import Limits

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
