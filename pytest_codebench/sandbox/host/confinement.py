"""The system calls by which a supervisor confines itself. This file is run as text, before supervisor.py."""

import _socket
import os
import sys

PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_SECUREBITS, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 24, 28, 36, 38
PR_CAP_AMBIENT, AMBIENT_RAISE, NO_SETUID_FIXUP, CAP_DAC_OVERRIDE, CAPABILITY_VERSION = 47, 2, 4, 1, 0x20080522
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
ALL_BUT_NETWORK = CLONE_NEWNS | 0x3E000000  # And cgroup, host name, IPC, user and PID.
READ_ONLY, NO_SUID, NO_DEV, NO_EXEC, REMOUNT, BIND, RECURSIVE, PRIVATE = 1, 2, 4, 8, 32, 1 << 12, 1 << 14, 1 << 18
CLONE3, MOUNT_SETATTR, LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 435, 442, 444, 445, 446
SIOCSIFFLAGS, MNT_DETACH, SIGCHLD, AT_FDCWD, AT_RECURSIVE = 0x8914, 2, 17, -100, 0x8000
SET_FILTER, NEW_LISTENER, WAIT_KILLABLE = 1, 8, 32
NOBODY = 65534
"""Who root appears to be, since programs such as PostgreSQL refuse to run as root."""
HOST, NEW_ROOT = "/dev/.host", "/dev/.new-root"
"""In bubblewrap's fork server: this machine's files, writable; and an empty folder."""
DEVICES = [("read", f"/dev/{name}", f"/dev/{name}") for name in ("null", "zero", "full", "random", "urandom", "tty")]
DEVICES += [("link", f"/dev/std{name}", f"/proc/self/fd/{n}") for n, name in enumerate(("in", "out", "err"))]
DEVICES += [("link", "/dev/fd", "/proc/self/fd"), ("link", "/dev/ptmx", "pts/ptmx")]
LIBC: list[object] = []


def call(name: str, *arguments: int | bytes | bytearray | None, must: bool = True) -> int:
    import ctypes  # Slow to import, and a plain bubblewrap leaves nothing to do with it.

    def native(value: int | bytes | bytearray | None) -> object:
        if isinstance(value, bytearray):
            return (ctypes.c_char * len(value)).from_buffer(value)
        return ctypes.c_long(value) if isinstance(value, int) else value

    if not LIBC:
        LIBC.append(ctypes.CDLL(None, use_errno=True))
    result: int = getattr(LIBC[0], name)(*map(native, arguments))
    if result < 0 and must:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def words(size: int, *values: int) -> bytes:
    return b"".join(value.to_bytes(size, sys.byteorder, signed=True) for value in values)


def mount(source: str, target: str, flags: int, options: str = "") -> None:
    """`source` is a path to bind, or the kind of a new file system."""
    call("mount", os.fsencode(source), os.fsencode(target), os.fsencode(source), flags, options.encode())


def fork_apart(own_network: bool) -> int:
    """Like fork, but the child is the first process of new namespaces."""
    user, group = os.getuid(), os.getgid()
    namespaces = ALL_BUT_NETWORK | CLONE_NEWNET if own_network else ALL_BUT_NETWORK
    if not (pid := call("syscall", CLONE3, words(8, namespaces, 0, 0, 0, SIGCHLD, 0, 0, 0), 64)):
        map_ids(user, group)
    return pid


def map_ids(user: int, group: int) -> None:
    """In a new user namespace, keep the files of the user that we were."""
    maps = {"setgroups": "deny", "uid_map": f"{user or NOBODY} {user} 1", "gid_map": f"{group or NOBODY} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "wb", 0) as file:
            file.write(text.encode())


def start_loopback() -> None:
    probe = _socket.socket()
    call("ioctl", probe.fileno(), SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + words(2, 1).ljust(24, b"\0"))
    probe.close()


def drop_capabilities() -> None:
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    for capability in range(64):
        if call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0, must=False):
            break
    call("capset", words(4, CAPABILITY_VERSION, 0), bytes(24))


def become_nobody() -> None:
    """For a real root: change to another user, who keeps only the power to use root's files."""
    call("prctl", PR_SET_SECUREBITS, NO_SETUID_FIXUP, 0, 0, 0)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    kept = 1 << CAP_DAC_OVERRIDE
    call("capset", words(4, CAPABILITY_VERSION, 0), words(4, kept, kept, kept, 0, 0, 0))
    call("prctl", PR_CAP_AMBIENT, AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)


def enter_root(plan: list[tuple[str, str, str]]) -> None:
    """After `fork_apart`, make a root by the plan, move into it, and give up the power to change it."""
    mount("tmpfs", NEW_ROOT, NO_SUID | NO_DEV, "mode=755")
    os.chdir(NEW_ROOT)
    os.mkdir("proc")
    mount("proc", "proc", NO_SUID | NO_DEV | NO_EXEC)
    os.makedirs("dev/pts")
    mount_terminals("dev/pts")
    hidden = lay([(kind, f".{path}", HOST + at if kind == "write" else at) for kind, path, at in DEVICES + plan])
    for target in (".", *hidden):
        mount("", target, REMOUNT | BIND | READ_ONLY | NO_SUID | NO_DEV)
    call("pivot_root", b".", b".")
    call("umount2", b".", MNT_DETACH)
    os.chdir("/")
    drop_capabilities()


def mount_terminals(target: str) -> None:
    mount("devpts", target, NO_SUID | NO_EXEC, "newinstance,ptmxmode=0666,mode=620")


def lay(plan: list[tuple[str, str, str]]) -> list[str]:
    """Make a plan's mounts. Returns the empty folders that hide something, which are still writable."""
    hidden = []
    for kind, target, source in plan:
        if kind == "seal":
            mount(target, target, BIND)
            mount("", target, REMOUNT | BIND | READ_ONLY | NO_SUID | NO_DEV | NO_EXEC)
        elif kind == "hide" and os.path.isdir(target):
            mount("tmpfs", target, NO_SUID | NO_DEV, "mode=755")
            hidden.append(target)
        elif kind == "hide":
            bind("/dev/null", target)
        elif kind == "link":
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.symlink(source, target)
        else:
            bind(source, target)
    return hidden


def bind(source: str, target: str) -> None:
    if not os.access(target, os.F_OK):
        if not os.access(parent := target.rpartition("/")[0], os.F_OK):
            os.makedirs(parent)
        (os.mkdir if os.path.isdir(source) else os.mknod)(target)
    mount(source, target, BIND | RECURSIVE)


def enter_namespaces(namespaces: int, covers: list[tuple[str, str, str]]) -> None:
    """Keep the host's root, with terminals of our own and the plan `covers` laid over it."""
    user, group = os.getuid(), os.getgid()
    call("unshare", namespaces)
    if namespaces & CLONE_NEWUSER:
        map_ids(user, group)
    mount("", "/", RECURSIVE | PRIVATE)
    mount_terminals("/dev/pts")
    # A mount may cover the source of a later one.
    held = {source: os.open(source, os.O_PATH) for kind, _, source in covers if kind in ("read", "write")}
    steps = [(kind, path, at if kind in ("hide", "link") else f"/proc/self/fd/{held[at]}") for kind, path, at in covers]
    lay(steps)
    for kind, path, _ in covers:  # Landlock would let them be written, since they lie in a writable folder.
        if kind == "read":
            set_attributes(path, AT_RECURSIVE, READ_ONLY, 0)
        elif kind == "write":
            set_attributes(path, 0, 0, READ_ONLY)
        elif kind == "hide":
            set_attributes(path, 0, READ_ONLY, 0)
    for descriptor in held.values():
        os.close(descriptor)


def set_attributes(path: str, flags: int, added: int, removed: int) -> None:
    call("syscall", MOUNT_SETATTR, AT_FDCWD, os.fsencode(path), flags, words(8, added, removed, 0, 0), 32)


def enter_landlock(handled: int, scoped: int, rules: list[tuple[str, int]]) -> None:
    ruleset = call("syscall", LANDLOCK_CREATE, words(8, handled, 0, scoped), 24, 0)
    for path, rights in rules:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            continue
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, words(8, rights & handled) + words(4, target), 0)
        os.close(target)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("syscall", LANDLOCK_RESTRICT, ruleset, 0)
    os.close(ruleset)
    call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)  # Commands may not trace us or take our descriptors.


def enter_seccomp(number: int, program: bytes, brokered: bool) -> int:
    """Returns the descriptor from which a broker gets its requests."""
    import ctypes

    steps = ctypes.create_string_buffer(program)
    flags = NEW_LISTENER | WAIT_KILLABLE if brokered else 0
    return call("syscall", number, SET_FILTER, flags, words(8, len(program) // 8, ctypes.addressof(steps)))


def allow_tracing() -> None:
    """As an exec would. For a fork of the supervisor that has closed our descriptors, and needs the broker."""
    call("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)
