"""The Linux kernel's Landlock: an allow-list of paths, with nothing to install."""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ..base import Protection
from .confinement import CLONE_NEWNET, CLONE_NEWNS, CLONE_NEWUSER
from .local import Local
from .session import HostSession
from .supervised import Confinement, Supervisor

_EXECUTE, _WRITE, _READ, _LIST, _MAKE_DEVICES, _TRUNCATE = 1, 2, 4, 8, 1 << 6 | 1 << 11, 1 << 14
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: 1 << 13, 3: _TRUNCATE, 5: 1 << 15, 9: 1 << 16}
"""By ABI version: the first rights, then moving files, truncating, device ioctls and connecting to unix sockets."""
_SCOPES = 0b11  # Abstract unix sockets and signals, since ABI 6.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
# Landlock's own network rules know ports but not addresses, so they cannot leave loopback open. A network namespace
# can. These are tried in turn: root may be able to make one without a user namespace.
_NAMESPACES = (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET, CLONE_NEWNS | CLONE_NEWNET, 0)


class Landlock(Local):
    name = "landlock"
    _namespaces = _NAMESPACES[0]

    @cached_property
    def abi(self) -> int:
        return max(0, ctypes.CDLL(None).syscall(444, None, 0, 1)) if sys.platform == "linux" else 0

    @property
    def stops(self) -> frozenset[Protection]:
        since: dict[Protection, int] = {"reads": 1, "writes": 3, "signals": 6, "sockets": 9}
        network: set[Protection] = {"network"} if self._namespaces else set()
        return frozenset({name for name, abi in since.items() if self.abi >= abi} | network)

    def problem(self) -> str | None:
        if self.abi < 3:  # Before that, any file could be truncated.
            return "this kernel has no Landlock, or one from before Linux 6.2"
        for namespaces in _NAMESPACES:
            self._namespaces = namespaces
            if (problem := self.trial_run()) is None:
                break
        return problem

    def supervise(self, session: HostSession) -> Supervisor:
        namespaces = self._namespaces & ~CLONE_NEWNET if session.online else self._namespaces
        would_hide = any(Path(each).is_relative_to("/dev/shm") for each in (session.root, tempfile.gettempdir()))
        plan = session.plan("/dev/shm") if namespaces and not would_hide else session.plan()
        handled = sum(rights for abi, rights in _RIGHTS_SINCE.items() if self.abi >= abi)
        hidden = [mount.path for mount in plan if mount.kind == "hide"]
        rules = [("/proc", _READ | _LIST), *((device, _READ | _WRITE | _TRUNCATE) for device in _DEVICES)]
        for mount in plan:
            if mount.kind == "read":
                rules += _readable(mount.source, hidden)
            elif mount.kind == "write":
                rules.append((mount.source, handled & ~_MAKE_DEVICES))
        confinement = Confinement(
            session.largest_file,
            own_network=bool(namespaces & CLONE_NEWNET),
            namespaces=namespaces,
            shared_memory=next((mount.source for mount in plan if mount.path == "/dev/shm"), None),
            landlock=(handled, _SCOPES if self.abi >= 6 else 0, rules),
        )
        return self.fork(confinement)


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
