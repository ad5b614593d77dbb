"""The Linux kernel's Landlock: an allow-list of paths, with nothing to install.

Its network rules know ports but not addresses, so they cannot leave only loopback open. A network namespace can, and
where none may be made, a seccomp filter with a broker does.
"""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import product

from ...core.text import shorten
from ..base import Protection
from . import seccomp
from .confinement import CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWUSER
from .local import Confining
from .plan import Plan
from .session import HostSession
from .supervised import Confinement, Supervisor

_EXECUTE, _WRITE, _READ, _LIST, _MAKE_DEVICES, _TRUNCATE, _IOCTL = 1, 2, 4, 8, 1 << 6 | 1 << 11, 1 << 14, 1 << 15
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: 1 << 13, 3: _TRUNCATE, 5: _IOCTL, 9: 1 << 16}
"""By ABI version: the first rights, then moving files, truncating, device ioctls and connecting to unix sockets."""
_SCOPES = 0b11  # Abstract unix sockets and signals, since ABI 6.
_DEVICES = tuple(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty", "ptmx"))
_PRIVATE = ("/tmp", "/dev/shm")
_NAMESPACES = (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET, CLONE_NEWNS | CLONE_NEWNET, 0)
"""Tried in turn: root may be able to make the others without a user namespace."""

_DENIED = r"(?:[Pp]ermission denied|EACCES)"
_PATH = r"(?<![\w./-])(?:/tmp|/dev/shm|/dev/pts)(?![\w.-])(?!\S*/codebench-)[^\s'\":]*"
_WITHOUT_NAMESPACES = {
    rf"{_DENIED}[^\n]{{0,40}}{_PATH}|{_PATH}[^\n]{{0,200}}{_DENIED}": "/tmp, /dev/shm and /dev/pts are closed",
    r"[Aa]ddress already in use|EADDRINUSE": "all trials share the machine's ports",
}
_WITHOUT_BROKER = {
    r"openpty|forkpty|out of pty devices": "there are no pseudo-terminals",
    r"(?s)(?:SemLock|shm_open)(?=.{0,400}PermissionError)": "/dev/shm is closed, which multiprocessing needs",
}
_FILTERED = {r"[Pp]rotocol not supported|EPROTONOSUPPORT": "some kinds of socket, such as UDP, are closed"}


class Landlock(Confining):
    name = "landlock"
    ways = tuple(product(_NAMESPACES, (True, False)))
    """Which namespaces to make, and whether to have a broker. Docker's default profile allows neither."""

    def __init__(self) -> None:
        super().__init__()
        self._namespaces, self._brokered = self.ways[0]

    @cached_property
    def abi(self) -> int:
        return max(0, ctypes.CDLL(None).syscall(444, None, 0, 1)) if sys.platform == "linux" else 0

    @property
    def stops(self) -> frozenset[Protection]:
        filtered = seccomp.is_supported()
        stopped: dict[Protection, bool] = {
            "reads": True,
            "writes": True,
            "signals": self.abi >= 6,
            "sockets": self.abi >= 9 or filtered,
            "network": bool(self._namespaces) or (filtered and self._brokered),
        }
        return super().stops | {name for name, is_stopped in stopped.items() if is_stopped}

    @property
    def shares_ports(self) -> bool:
        return not self._namespaces

    def problem(self) -> str | None:
        if self.abi < 3:  # Before that, any file could be truncated.
            return "this kernel has no Landlock, or one from before Linux 6.2"
        for namespaces, brokered in self.ways:
            self._namespaces, self._brokered = namespaces, brokered
            if (problem := self.trial_run()) is None:
                break
        return problem

    def difference(self, output: str) -> str | None:
        known = {} if self._namespaces else _WITHOUT_NAMESPACES
        if self._filter(online=False):
            known = known | _FILTERED
        if not (self._namespaces or self._brokered):
            known = known | _WITHOUT_BROKER
        for pattern, cause in known.items():
            if found := re.search(pattern, output):
                return f"landlock differs from bubblewrap here: {cause} (`{shorten(found[0], 100)}`)"
        return None

    def _filter(self, *, online: bool) -> seccomp.Filter | None:
        if not seccomp.is_supported() or (self._namespaces and self.abi >= 9):
            return None
        return seccomp.Filter(not (online or self._namespaces), self.abi < 9, self._brokered, not self._namespaces)

    def supervise(self, session: HostSession) -> Supervisor:
        namespaces = self._namespaces & ~CLONE_NEWNET if session.online else self._namespaces
        plan = session.plan(*_PRIVATE) if namespaces else session.plan()
        handled = sum(rights for abi, rights in _RIGHTS_SINCE.items() if self.abi >= abi)
        confinement = Confinement(
            session.largest_file,
            own_network=bool(namespaces & CLONE_NEWNET),
            namespaces=namespaces,
            covers=_covers(plan) if namespaces else [],
            landlock=(handled, _SCOPES if self.abi >= 6 else 0, list(_rules(plan, handled, bool(namespaces)))),
        )
        if wanted := self._filter(online=session.online):
            calls, folders = seccomp.call_numbers(), [mount.path for mount in plan if mount.kind == "write"]
            shared = tempfile.mkdtemp(dir=session.spec.folder) if wanted.shared_memory else ""
            broker = (calls, wanted.network, folders, shared) if wanted.brokered else None
            confinement = confinement._replace(seccomp=(calls["seccomp"], seccomp.compiled(wanted)), broker=broker)
        return self.fork(confinement)


def _covers(plan: Plan) -> list[tuple[str, ...]]:
    """The session's own /tmp and /dev/shm, and all of the plan that lies in those."""
    return [tuple(mount) for mount in plan if f"{mount.path}/".startswith(tuple(f"{top}/" for top in _PRIVATE))]


def _rules(plan: Plan, handled: int, own_terminals: bool) -> Iterator[tuple[str, int]]:
    yield "/proc", _READ | _LIST
    for device in (*_DEVICES, "/dev/pts") if own_terminals else _DEVICES:
        yield device, _READ | _WRITE | _TRUNCATE | _IOCTL
    hidden = [mount.path for mount in plan if mount.kind == "hide"]
    for mount in plan:
        if mount.kind == "read":
            yield from _readable(mount.source, hidden)
        elif mount.kind == "write":
            yield mount.path, handled & ~_MAKE_DEVICES


def _readable(path: str, hidden: list[str]) -> Iterator[tuple[str, int]]:
    """A rule covers all below it, so a folder that holds something hidden is allowed entry by entry."""
    below = [each for each in hidden if f"{each}/".startswith(f"{path.rstrip('/')}/")]
    if not below:
        yield path, _EXECUTE | _READ | (_LIST if os.path.isdir(path) else 0)
    elif path not in below:
        yield path, _LIST  # Python lists a folder to import from it. This shows hidden names, not contents.
        for entry in os.scandir(path):
            if not entry.is_symlink():
                yield from _readable(entry.path, below)
