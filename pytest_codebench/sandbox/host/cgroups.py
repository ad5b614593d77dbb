"""Limits on a session's memory, processes and CPU, where a control group has been delegated to us."""

import os
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...core.errors import TrialError
from ...tasks.model import Limits

ROOT, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
CONTROLLERS = ("memory", "pids", "cpu")
DEFAULT_PROCESSES = 4096
_OUR_LEAF = "codebench-main"
_PERIOD = 100_000


class Delegated:
    """A group below which we may make others. Version 1 has a folder for each controller, and version 2 one for all."""

    def __init__(self, folders: Mapping[str, Path]) -> None:
        self.folders = folders
        for group in (group for folder in set(folders.values()) for group in folder.glob("codebench-*-*")):
            if not os.path.exists(f"/proc/{group.name.split('-')[1]}"):  # Its run was killed.
                with suppress(OSError):
                    group.rmdir()

    def new_group(self, limits: Limits) -> "Group":
        name = f"codebench-{os.getpid()}-{secrets.token_hex(4)}"
        group = Group({self.folders[controller] / name for controller in self.folders})
        try:
            for folder in group.folders:
                folder.mkdir()
                for file, value in _settings(limits).items():
                    if (folder / file).exists():
                        (folder / file).write_text(str(value))
        except OSError as error:
            group.remove()
            raise TrialError("runner", f"cannot set limits in {error.filename or name}: {error.strerror}") from None
        return group


class Group:
    def __init__(self, folders: set[Path]) -> None:
        self.folders = folders

    def add(self, pid: int) -> None:
        for folder in self.folders:
            try:
                (folder / "cgroup.procs").write_text(str(pid))
            except OSError as error:
                raise TrialError("runner", f"cannot move a process into {folder}: {error.strerror}") from None

    def remove(self) -> None:
        """Its last process closes its sockets a moment before it is gone."""
        deadline = time.monotonic() + 2
        for folder in self.folders:
            while folder.exists() and time.monotonic() < deadline:
                try:
                    folder.rmdir()
                except OSError:
                    time.sleep(0.005)


def _settings(limits: Limits) -> dict[str, int | str]:
    """The files of both versions, of which a folder has some. A task with no limits still leaves room for others."""
    memory = (
        limits.memory_mb << 20 if limits.memory_mb else os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    )
    settings: dict[str, int | str] = {"pids.max": limits.processes or DEFAULT_PROCESSES, "memory.swap.max": 0}
    settings |= dict.fromkeys(("memory.max", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes"), memory)
    if limits.cpus:
        quota = max(1000, round(limits.cpus * _PERIOD))
        settings |= {"cpu.max": f"{quota} {_PERIOD}", "cpu.cfs_quota_us": quota}
    return settings


def is_unified() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def find() -> Delegated | None:
    """The group that CODEBENCH_CGROUP names, or else our own. Raises TrialError if the named one cannot be used."""
    if name := os.environ.get("CODEBENCH_CGROUP", "").strip("/"):
        try:
            return _opened(ROOT / name) if is_unified() else Delegated(_by_controller(name))
        except OSError as error:
            raise TrialError(
                "runner", f"CODEBENCH_CGROUP: cannot use {error.filename or name}: {error.strerror}"
            ) from None
    with suppress(OSError):
        if is_unified() and (own := _own_group()):
            return _opened(own)
    return None


def _by_controller(name: str) -> dict[str, Path]:
    return {controller: (ROOT / controller / name).resolve(strict=True) for controller in CONTROLLERS}


def _opened(folder: Path) -> Delegated:
    """systemd before version 252 gives users no control of the CPU."""
    offered = (folder / "cgroup.controllers").read_text().split()
    wanted = [controller for controller in CONTROLLERS if controller in offered or controller != "cpu"]
    (folder / "cgroup.subtree_control").write_text(" ".join(f"+{controller}" for controller in wanted))
    return Delegated(dict.fromkeys(wanted, folder))


def _own_group() -> Path | None:
    """If nobody else is in it. A group with subgroups may hold no process itself, so we move into one of those."""
    import psutil

    own = ROOT / MEMBERSHIP.read_text().partition("0::/")[2].strip()
    if own.name == _OUR_LEAF:
        return own.parent
    if not os.access(own / "cgroup.subtree_control", os.W_OK):
        return None
    members = (own / "cgroup.procs").read_text().split()
    family = {os.getpid(), *(child.pid for child in psutil.Process().children(recursive=True))}
    if not family.issuperset(map(int, members)):
        return None
    (own / _OUR_LEAF).mkdir(exist_ok=True)
    for pid in members:
        (own / _OUR_LEAF / "cgroup.procs").write_text(pid)
    return own
