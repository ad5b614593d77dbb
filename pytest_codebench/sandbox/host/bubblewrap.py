"""Linux namespaces through bubblewrap: an empty root with the toolchains bound into it.

Starting bubblewrap takes longer than many checks do. So it starts one server, in which no command ever runs, and each
session is a fork of that with new namespaces. Where those may not be nested, bubblewrap renders each plan itself.
"""

import os
import shutil
import sys
from functools import cache

from ..base import Protection
from .confinement import HOST, NEW_ROOT, NOBODY
from .local import Confining
from .plan import Mount, Plan
from .session import HostSession
from .supervised import Confinement, ForkServer, Supervisor

# Without --cap-drop, root could unmount what hides a folder. As PID 1 the supervisor cannot be signalled from inside,
# and its exit ends every other process.
_ISOLATION = ("--unshare-all", "--as-pid-1", "--new-session", "--cap-drop", "ALL")
_OPTIONS = {"read": "--ro-bind", "seal": "--ro-bind", "write": "--bind", "link": "--symlink"}


class Bubblewrap(Confining):
    name = "bubblewrap"
    forks = True
    note: str | None = None

    @property
    def stops(self) -> frozenset[Protection]:
        return super().stops | {"writes", "reads", "metadata", "network", "sockets", "signals", "processes"}

    def problem(self) -> str | None:
        if sys.platform != "linux":
            return "it needs Linux"
        if not shutil.which("bwrap"):
            return "bwrap is not installed (the package is called bubblewrap)"
        if (problem := self.trial_run()) and self.forks:
            self.forks, self.note = False, f"slower, since each session starts it anew: {problem}"
            return self.trial_run()
        return problem

    def start_server(self) -> ForkServer:
        # What a fork binds from the read-only root, the kernel keeps read-only. It may mount a /proc of its own only
        # while it sees a whole one.
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--ro-bind-try", "/dev/shm", "/dev/shm"]
        mounts += ["--bind", "/proc", "/proc", "--bind", "/", HOST, "--dir", NEW_ROOT]
        return ForkServer([*_bwrap(online=True), *mounts])

    def supervise(self, session: HostSession) -> Supervisor:
        plan = (*_kernel_settings(), *session.plan("/tmp", "/dev/shm"))  # Many programs use /tmp whatever TMPDIR says.
        if self.forks:
            return self.fork(Confinement(session.largest_file, not session.online, root=list(map(tuple, plan))))
        return Supervisor.started([*_bwrap(online=session.online), *_options(plan)], Confinement(session.largest_file))


def _bwrap(*, online: bool) -> list[str]:
    argv = [shutil.which("bwrap") or "bwrap", *_ISOLATION]
    if online:
        argv.append("--share-net")
    if os.getuid() == 0:
        argv += ["--unshare-user", "--uid", str(NOBODY), "--gid", str(NOBODY)]
    return argv


def _options(plan: Plan) -> list[str]:
    """The plan in bubblewrap's words."""
    options, read_only = ["--dev", "/dev", "--proc", "/proc"], ["/dev", "/"]
    for kind, path, source in plan:
        if kind != "hide":
            options += [_OPTIONS[kind], source, path]
        elif os.path.isdir(path):
            options += ["--tmpfs", path]
            read_only.append(path)
        else:
            options += ["--ro-bind", os.devnull, path]
    for path in read_only:
        options += ["--remount-ro", path]
    return options


@cache
def _kernel_settings() -> Plan:
    """Root may write to these even without capabilities, and some of them start programs on the host."""
    names = ("sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi") if os.getuid() == 0 else ()
    paths = filter(os.path.exists, (f"/proc/{name}" for name in names))
    return tuple(Mount("seal", path, path) for path in paths)
