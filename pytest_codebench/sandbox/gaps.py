"""What a sandbox does not stop on this machine, and what would mend that."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import get_args

from ..core.record import Isolation
from .base import Protection, Sandbox
from .host.cgroups import is_unified

DAEMON_SOCKETS = (
    "/var/run/docker.sock",
    "/run/podman/podman.sock",
    "/run/containerd/containerd.sock",
    "$XDG_RUNTIME_DIR/docker.sock",
    "$XDG_RUNTIME_DIR/podman/podman.sock",
    "$HOME/.docker/desktop/docker.sock",
)
KERNEL_SETTINGS = Path("/proc/sys")
_FORBIDDING = (  # A setting, the value with which it forbids user namespaces, and one that allows them.
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)
_INSTALLERS = {"apt-get": "install", "dnf": "install", "zypper": "install", "apk": "add", "pacman": "-S"}


def isolation(sandbox: Sandbox) -> Isolation:
    gaps = tuple(name for name in get_args(Protection) if name not in sandbox.stops)
    daemon = reachable_daemon(sandbox) if sandbox.stops else None
    return Isolation(sandbox=sandbox.name, not_stopped=gaps, daemon=daemon, mend=_mend(sandbox, gaps))


def reachable_daemon(sandbox: Sandbox) -> str | None:
    """A container daemon that commands could talk to, and so have the whole machine. None is contacted to find out."""
    hosts = [os.environ.get(name, "") for name in ("DOCKER_HOST", "CONTAINER_HOST")]
    if "sockets" not in sandbox.stops:
        named = [host.removeprefix("unix://") for host in hosts if host.startswith("unix://")]
        for path in (*named, *map(os.path.expandvars, DAEMON_SOCKETS)):
            if os.access(path, os.W_OK):
                return path
    if "network" not in sandbox.stops and not os.environ.get("DOCKER_TLS_VERIFY"):
        return next((host for host in hosts if host.startswith("tcp://")), None)
    return None


def _mend(sandbox: Sandbox, gaps: tuple[str, ...]) -> str | None:
    if sandbox.name == "landlock":
        return for_bubblewrap() or "pytest --sandbox=bubblewrap, where user namespaces are allowed"
    if sandbox.name == "local":
        return f"pytest --sandbox={'auto' if sys.platform == 'linux' else 'docker'}"
    if sandbox.name == "bubblewrap" and gaps and is_unified() and shutil.which("systemd-run"):
        return f"systemd-run {'--user ' if os.getuid() else ''}--scope --property=Delegate=yes pytest ..."
    return None


def for_bubblewrap() -> str | None:
    """The command that supplies what it is known to lack here."""
    commands = []
    if not shutil.which("bwrap"):
        installer = next(filter(shutil.which, _INSTALLERS), "apt-get")
        commands.append(f"{installer} {_INSTALLERS[installer]} bubblewrap")
    for name, forbidding, allowing in _FORBIDDING:
        with suppress(OSError):
            if KERNEL_SETTINGS.joinpath(*name.split(".")).read_text().strip() == forbidding:
                commands.append(f"sysctl {name}={allowing}")
    return " && ".join(f"sudo {command}" if os.getuid() else command for command in commands) or None
