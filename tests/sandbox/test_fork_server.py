"""A session that is forked from the server is as confined as one that bubblewrap starts."""

import json
import os
import socket
from contextlib import ExitStack

import pytest
from sessions import UnforkedBubblewrap, open_session, python, sh

from pytest_codebench.core.process import kill_family
from pytest_codebench.sandbox.builtin import described
from pytest_codebench.sandbox.host import bubblewrap
from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap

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
    assert len({name for each in (started, first, second) for name in each.pop("namespaces")}) == 21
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


def test_one_server_serves_sessions_with_the_network_and_with_saved_packages(opened):
    sandbox = Bubblewrap()
    setup = opened(sandbox, "setup", installing=True)
    assert sh(setup, 'echo "echo saved" > "$VIRTUAL_ENV/bin/tool"; chmod +x "$VIRTUAL_ENV/bin/tool"').code == 0
    server = sandbox._server
    later = opened(sandbox, "later", saved=setup.save(), network=True)
    assert sh(later, 'tool; touch "$(command -v tool)" 2>/dev/null || echo read-only').output == "saved\nread-only\n"
    assert (later._supervisor._popen, sandbox._server) == (None, server)


def test_no_command_can_change_the_supervisors_program_or_see_the_servers_files(opened):
    session = opened(Bubblewrap(), "probing")
    assert python(session, "import os; print(os.statvfs('/proc/1/exe').f_flag & os.ST_RDONLY)").output == "1\n"
    assert sh(session, "ls -A /dev /proc/1/root/dev /proc/1/cwd/dev | grep '^[.]'").stdout == ""


def test_a_server_that_has_died_is_replaced(opened):
    sandbox = Bubblewrap()
    assert sh(opened(sandbox, "first"), "true").code == 0
    kill_family(sandbox._server._popen)
    sandbox._server._control.recv(1, socket.MSG_PEEK)
    assert (sh(opened(sandbox, "second"), "true").code, sandbox.forks) == (0, True)


def test_where_forking_fails_each_session_is_started_by_bubblewrap_and_the_header_says_so(opened, monkeypatch):
    monkeypatch.setattr(bubblewrap, "NEW_ROOT", "/dev/elsewhere")
    sandbox = Bubblewrap()
    assert sandbox.problem() is None
    assert (state(opened(sandbox, "first"))["processes"], sandbox.forks) == (2, False)
    assert described(sandbox).startswith("bubblewrap (slower, since each session starts it anew: ")
