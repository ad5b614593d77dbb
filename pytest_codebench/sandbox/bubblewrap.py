"""Linux namespaces through bubblewrap: an empty root with the toolchains bound into it."""

import os
import shutil
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from .base import Protection
from .host import HostSession, Local
from .supervised import Supervisor
from .visibility import system_paths

# Without --cap-drop, root could unmount what hides a folder. As PID 1 the supervisor cannot be signalled from inside,
# and its exit ends every other process.
_ISOLATION = ("--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")


class Bubblewrap(Local):
    name = "bubblewrap"

    @property
    def stops(self) -> frozenset[Protection]:
        return frozenset({"writes", "reads", "metadata", "network", "sockets", "signals", "processes"})

    @cached_property
    def _program(self) -> str | None:
        return shutil.which("bwrap")

    def problem(self) -> str | None:
        return self.trial_run() if self._program else "bwrap is not installed (the package is called bubblewrap)"

    def supervise(self, session: HostSession) -> Supervisor:
        spec, view = session.spec, session.view()
        # Many programs use /tmp whatever TMPDIR says. On disk, it counts towards the workspace's limit.
        (spec.folder / "root-tmp").mkdir(exist_ok=True)
        argv = [str(self._program), *_ISOLATION, *(["--share-net"] if session.online else [])]
        argv += ["--bind", str(spec.folder / "root-tmp"), "/tmp"]
        masks, copied = ["/"], []
        for path, shown in view.layers:
            if shown and (descriptor := _open_setting(path)) is not None:
                argv += ["--file", str(descriptor), str(path)]
                copied.append(descriptor)
            elif shown or not path.is_dir():
                argv += ["--ro-bind", str(path) if shown else "/dev/null", str(path)]
            else:
                argv += ["--tmpfs", str(path)]
                masks.append(str(path))
        for name, target in view.links:
            argv += ["--symlink", str(target), str(name)]
        for folder in (spec.workspace, spec.folder):
            argv += ["--bind", str(folder), str(folder)]
        for mask in masks:
            argv += ["--remount-ro", mask]
        try:
            return Supervisor(argv, (session.largest_file, False, None), copied)
        finally:
            for descriptor in copied:
                os.close(descriptor)


def _open_setting(path: Path) -> int | None:
    """The system's small files in /etc are copied into the read-only root, since mounts are most of a start's cost."""
    with suppress(OSError):
        return os.open(path, os.O_RDONLY) if path in _settings() else None
    return None


@cache
def _settings() -> frozenset[Path]:
    return frozenset(path for path in system_paths() if path.is_relative_to("/etc") and path.is_file())
