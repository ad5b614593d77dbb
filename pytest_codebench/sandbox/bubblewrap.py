"""Linux namespaces through bubblewrap: an empty root with the toolchains bound into it."""

import shutil
from functools import cached_property

from .base import Protection
from .host import HostSession, Local
from .supervised import Supervisor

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
        masks = ["/"]
        for path, shown in view.layers:
            if shown or not path.is_dir():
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
        return Supervisor(argv, (session.largest_file, False, None))
