"""Limits in the host sandboxes, in a control group that the test makes."""

import os
import secrets
from contextlib import ExitStack

import pytest
from sessions import UnforkedBubblewrap, open_session, python, sh

from pytest_codebench.sandbox.host import cgroups
from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap
from pytest_codebench.sandbox.host.landlock import Landlock
from pytest_codebench.tasks.model import Limits

pytestmark = [pytest.mark.integration, pytest.mark.skipif(os.getuid() != 0, reason="only root can delegate a group")]


@pytest.fixture
def delegated(monkeypatch):
    name = f"codebench_test_{secrets.token_hex(4)}"
    folders = [cgroups.ROOT / each / name for each in ([""] if cgroups.is_unified() else cgroups.CONTROLLERS)]
    monkeypatch.setenv("CODEBENCH_CGROUP", name)
    with ExitStack() as cleanup:
        for folder in folders:
            folder.mkdir()
            cleanup.callback(folder.rmdir)  # Fails if a group was left behind.
        yield folders


def values(folders, *names):
    return [path.read_text().split()[0] for folder in folders for name in names for path in folder.glob(f"*/{name}")]


@pytest.mark.parametrize("kind", [Bubblewrap, UnforkedBubblewrap, Landlock])
def test_a_runaway_meets_its_tasks_limits_and_its_neighbour_does_not(kind, delegated, tmp_path):
    (stale := delegated[0] / "codebench-99999999-0").mkdir()
    sandbox = kind()
    assert (sandbox.problem(), "resources" in sandbox.stops, stale.exists()) == (None, True, False)
    large, many = "b'x' * (150 << 20)", "import subprocess; [subprocess.Popen(['sleep', '60']) for _ in range(40)]"
    with ExitStack() as cleanup:
        session = open_session(sandbox, tmp_path / "a", cleanup, limits=Limits(memory_mb=100, processes=30, cpus=1.5))
        assert python(session, large).code == 137
        assert "BlockingIOError" in python(session, many).stderr
        assert values(delegated, "cpu.max", "cpu.cfs_quota_us") == ["150000"]
        neighbour = open_session(sandbox, tmp_path / "b", cleanup)
        assert [python(neighbour, code).code for code in (large, many)] == [0, 0]
        assert sorted(values(delegated, "pids.max")) == ["30", "4096"]
        session.end()
        assert sh(session, "echo again").stdout == "again\n"
        assert python(session, large).code == 137


def test_a_group_that_is_not_there_is_a_problem(monkeypatch):
    monkeypatch.setenv("CODEBENCH_CGROUP", "codebench_test_none")
    assert "CODEBENCH_CGROUP: cannot use" in Bubblewrap().problem()
