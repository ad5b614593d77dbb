"""The Linux kernel's Landlock: an allow-list of paths, with nothing to install."""

import ctypes
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from .base import Protection
from .host import HostSession, Local
from .supervised import Supervisor

_EXECUTE, _WRITE, _READ, _LIST, _MAKE_DEVICES, _TRUNCATE = 1, 2, 4, 8, 1 << 6 | 1 << 11, 1 << 14
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: 1 << 13, 3: _TRUNCATE, 5: 1 << 15, 9: 1 << 16}
"""By ABI version: the first rights, then moving files, truncating, device ioctls and connecting to unix sockets."""
_SCOPES = 0b11  # Abstract unix sockets and signals, since ABI 6.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


class Landlock(Local):
    name = "landlock"
    # Landlock's own network rules know ports but not addresses, so they cannot leave loopback open. A network
    # namespace can, where the kernel lets us make one.
    _own_network = True

    @cached_property
    def abi(self) -> int:
        return max(0, ctypes.CDLL(None).syscall(444, None, 0, 1)) if sys.platform == "linux" else 0

    @property
    def stops(self) -> frozenset[Protection]:
        since: dict[Protection, int] = {"reads": 1, "writes": 3, "signals": 6, "sockets": 9}
        network: set[Protection] = {"network"} if self._own_network else set()
        return frozenset({name for name, abi in since.items() if self.abi >= abi} | network)

    def problem(self) -> str | None:
        if self.abi < 3:  # Before that, any file could be truncated.
            return "this kernel has no Landlock, or one from before Linux 6.2"
        if self.trial_run() is None:
            return None
        self._own_network = False
        return self.trial_run()

    def supervise(self, session: HostSession) -> Supervisor:
        handled = sum(rights for abi, rights in _RIGHTS_SINCE.items() if self.abi >= abi)
        layers = session.view().layers
        hidden = [path for path, shown in layers if not shown]
        rules = [rule for path, shown in layers if shown for rule in _readable(path, hidden)]
        rules += [("/proc", _READ | _LIST), *((device, _READ | _WRITE | _TRUNCATE) for device in _DEVICES)]
        rules += [(str(folder), handled & ~_MAKE_DEVICES) for folder in (session.spec.workspace, session.spec.folder)]
        landlock = (handled, _SCOPES if self.abi >= 6 else 0, rules)
        own_network = self._own_network and not session.online
        return Supervisor(session.confinement._replace(own_network=own_network, landlock=landlock))


def _readable(path: Path, hidden: list[Path]) -> Iterator[tuple[str, int]]:
    """A rule covers all below it, so a folder that holds something hidden is allowed entry by entry."""
    below = [each for each in hidden if each.is_relative_to(path)]
    if not below:
        yield str(path), _EXECUTE | _READ | (_LIST if path.is_dir() else 0)
    elif path not in below:
        yield str(path), _LIST  # Python lists a folder to import from it. This shows hidden names, not contents.
        towards = {each.relative_to(path).parts[0] for each in below}
        for entry in os.scandir(path):
            if entry.name in towards:
                yield from _readable(Path(entry.path), below)
            elif not entry.is_symlink():
                yield entry.path, _EXECUTE | _READ | (_LIST if entry.is_dir() else 0)
