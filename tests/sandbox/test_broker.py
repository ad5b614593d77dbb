"""What the broker alone decides. test_conformance.py has the rest."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from sessions import RunnersLandlock, open_session, python

pytestmark = pytest.mark.integration

IN_OUR_OWN_NETWORK = """
import contextlib, pathlib, socket, sys
from sessions import RunnersLandlock, open_session, python

with contextlib.ExitStack() as cleanup:
    other_host = cleanup.enter_context(socket.create_server(("192.0.2.1", 0)))
    for online in (False, True):
        session = open_session(RunnersLandlock(), pathlib.Path(sys.argv[1], str(online)), cleanup, network=online)
        for address in ("192.0.2.1", "::ffff:192.0.2.1"):
            knock = f"import socket; socket.create_connection(({address!r}, {other_host.getsockname()[1]}))"
            print(python(session, knock).stderr.strip().rpartition("] ")[2] or "connected")
"""


def test_another_host_is_reached_only_with_the_network(tmp_path, need):
    script = 'busybox ip link set lo up && busybox ip address add 192.0.2.1/32 dev lo && exec "$@"'
    argv = [need("unshare"), "--map-root-user", "--net", "sh", "-c", script, "sh", sys.executable]
    said = subprocess.check_output(
        [*argv, "-c", IN_OUR_OWN_NETWORK, tmp_path], cwd=Path(__file__).parents[1] / "support", text=True
    )
    assert said.splitlines() == ["Network is unreachable"] * 2 + ["connected"] * 2


def test_sessions_share_neither_servers_nor_semaphores(tmp_path):
    sandbox, lock = RunnersLandlock(), "import _multiprocessing as m; m.SemLock(1, 1, 1, '/lock', False)"
    with ExitStack() as cleanup:
        first, second = (open_session(sandbox, tmp_path / name, cleanup) for name in "ab")
        listener = cleanup.enter_context(first.listen())
        knock = f"import socket; print(socket.socket().connect_ex({listener.getsockname()}) == 0)"
        assert [python(each, knock).stdout for each in (first, second)] == ["True\n", "False\n"]
        assert [python(each, lock).code for each in (first, second, first)] == [0, 0, 1]
    assert not Path("/dev/shm/sem.lock").exists()
