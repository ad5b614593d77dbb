"""The system calls by which a supervisor confines itself. This file is run as text, just before supervisor.py."""

import _socket
import os
import stat
import sys

PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 24, 36, 38
CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
EVERY_NAMESPACE = CLONE_NEWNS | 0x7E000000  # And cgroup, host name, IPC, user, PID and network.
READ_ONLY, NO_SUID, NO_DEV, NO_EXEC, REMOUNT, BIND, RECURSIVE, PRIVATE = 1, 2, 4, 8, 32, 1 << 12, 1 << 14, 1 << 18
CLONE3, LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 435, 444, 445, 446
SIOCSIFFLAGS, MNT_DETACH, SIGCHLD = 0x8914, 2, 17
USER, GROUP = os.getuid(), os.getgid()
NEW_ROOT, MEMORY, STAGES = "/.new-root", "/.memory", "/.stages"
"""In a template: two empty folders, and the host folder that holds the folders of all its sessions."""
_MOUNTS = {
    "/proc": ("proc", NO_SUID | NO_DEV | NO_EXEC, ""),
    "/dev": ("/dev", BIND | RECURSIVE, ""),
    "/dev/pts": ("devpts", NO_SUID | NO_EXEC, "newinstance,ptmxmode=0666,mode=620"),
    "/dev/shm": ("tmpfs", NO_SUID | NO_DEV, ""),
}
LIBC: list[object] = []


def call(name: str, *arguments: int | bytes | None, must: bool = True) -> int:
    import ctypes  # Slow to import, and a plain bubblewrap leaves nothing to do with it.

    if not LIBC:
        LIBC.append(ctypes.CDLL(None, use_errno=True))
    result: int = getattr(LIBC[0], name)(*[ctypes.c_long(a) if isinstance(a, int) else a for a in arguments])
    if result < 0 and must:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def words(size: int, *values: int) -> bytes:
    return b"".join(value.to_bytes(size, sys.byteorder, signed=True) for value in values)


def mount(source: str, target: str, flags: int, options: str = "") -> None:
    """`source` is a path to bind, or the kind of a new file system."""
    call("mount", os.fsencode(source), os.fsencode(target), os.fsencode(source), flags, options.encode())


def fork_apart() -> int:
    """Like fork, but the child is the first process of new namespaces of every kind."""
    return call("syscall", CLONE3, words(8, EVERY_NAMESPACE, 0, 0, 0, SIGCHLD, 0, 0, 0), 64)


def leave_network() -> None:
    call("unshare", CLONE_NEWNET | (CLONE_NEWUSER if USER else 0))
    if USER:
        keep_ids()
    start_loopback()


def keep_ids() -> None:
    """In a new user namespace, be who we were."""
    for name, text in {"setgroups": "deny", "uid_map": f"{USER} {USER} 1", "gid_map": f"{GROUP} {GROUP} 1"}.items():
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
    call("capset", words(4, 0x20080522, 0), bytes(24))


def leave_template(writable: dict[str, str], stage: str, room: str, covered: list[str]) -> None:
    """After `fork_apart`, move to a root with the same files, a session's own folders, and nothing of other sessions.

    `writable` gives the folder to bind at each path, and `covered` the parts of /proc to make read-only. What else is
    in /tmp and `stage` is in memory, since making and removing folders on disk takes longer than a short check;
    `room` has the mount options that limit both together.
    The kernel has locked the template's mounts, so nothing here can make one writable or show what one hides.
    """
    in_memory = {"/tmp": f"{MEMORY}/tmp", stage: f"{MEMORY}/stage"}
    own = _MOUNTS | {path: (source, BIND, "") for path, source in (in_memory | writable).items()}
    above = {"/tmp"} | {"/".join(path.split("/")[:end]) for path in own for end in range(1, path.count("/") + 1)}

    def lay(path: str) -> None:
        target = NEW_ROOT + path
        if path in own or path in above:
            if not os.access(target, os.F_OK):
                os.mkdir(target)
            if path in own:
                mount(own[path][0], target, *own[path][1:])
            if path in above:
                # /dev has come whole, by its own mount.
                names = os.listdir(f"{path}/") if path != "/dev" and os.access(f"{path}/", os.F_OK) else []
                ours = {each for each in (*above, *own) if each and each.rpartition("/")[0] == path}
                for each in ours.union(f"{path}/{name}" for name in names) - {NEW_ROOT, MEMORY, STAGES}:
                    lay(each)
        elif stat.S_ISLNK(mode := os.lstat(path).st_mode):
            os.symlink(os.readlink(path), target)
        else:
            (os.mkdir if stat.S_ISDIR(mode) else os.mknod)(target)
            mount(path, target, BIND | RECURSIVE)

    os.setsid()
    keep_ids()
    start_loopback()
    mount("tmpfs", MEMORY, NO_SUID | NO_DEV, room)
    for folder in in_memory.values():
        os.mkdir(folder, 0o700)
    mount("tmpfs", NEW_ROOT, NO_SUID | NO_DEV, "mode=755")
    lay("")
    os.chdir(NEW_ROOT)
    for path in covered:
        mount(f".{path}", f".{path}", BIND)
        mount("", f".{path}", REMOUNT | BIND | READ_ONLY | NO_SUID | NO_DEV | NO_EXEC)
    mount("", ".", REMOUNT | BIND | READ_ONLY | NO_SUID | NO_DEV)
    call("pivot_root", b".", b".")
    call("umount2", b".", MNT_DETACH)
    os.chdir("/")
    drop_capabilities()


def own_shared_memory() -> bool:
    """Python's multiprocessing needs /dev/shm, and the host's is everyone's. Where we may, mount one of our own."""
    try:
        call("unshare", CLONE_NEWNS)
        mount("", "/", RECURSIVE | PRIVATE)
        mount("tmpfs", "/dev/shm", 0, "size=256m")
    except OSError:
        return False
    return True


def enter_landlock(handled: int, scoped: int, rules: list[tuple[str, int]]) -> None:
    """/dev/shm gets the rights of the last rule."""
    in_use = any(path.startswith("/dev/shm/") for path, _ in rules)  # As the temp folder, which a mount would hide.
    shared = [("/dev/shm", rules[-1][1])] * (not in_use and own_shared_memory())
    ruleset = call("syscall", LANDLOCK_CREATE, words(8, handled, 0, scoped), 24, 0)
    for path, rights in rules + shared:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            continue
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, words(8, rights & handled) + words(4, target), 0)
        os.close(target)
    drop_capabilities()  # Root would keep its powers over all that Landlock does not cover.
    call("syscall", LANDLOCK_RESTRICT, ruleset, 0)
    os.close(ruleset)
    call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)  # Commands may not trace us or take our descriptors.
