"""The first process of a session: starts its commands, and ends them all when the control socket closes.

The socket closes however pytest ends, SIGKILL included. This file is run as text by a bare interpreter, so it imports
nothing of ours, and uses `_socket` and `_signal` because their wrappers would double the start-up time.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import resource
import select
import sys

PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 24, 36, 38
CLONE_NEWUSER, CLONE_NEWNET, SIOCSIFFLAGS = 0x10000000, 0x40000000, 0x8914
LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 444, 445, 446
CLONE_NEWNS, MS_REC_PRIVATE = 0x20000, 1 << 14 | 1 << 18
LIBC: list[object] = []


def call(name: str, *arguments: int | bytes | None, must: bool = True) -> int:
    import ctypes  # Slow to import, and bubblewrap leaves nothing to do with it.

    if not LIBC:
        LIBC.append(ctypes.CDLL(None, use_errno=True))
    result: int = getattr(LIBC[0], name)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0 and must:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


def words(size: int, *values: int) -> bytes:
    return b"".join(value.to_bytes(size, sys.byteorder, signed=True) for value in values)


def receive(descriptor: int) -> bytes:
    def exactly(size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := os.read(descriptor, size - len(data))):
                raise EOFError
            data += chunk
        return data

    return exactly(int.from_bytes(exactly(4)))


def leave_network() -> None:
    """Move to a network namespace that has only its own loopback."""
    user, group = os.getuid(), os.getgid()
    call("unshare", CLONE_NEWNET | (CLONE_NEWUSER if user else 0))
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"} if user else {}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    probe = _socket.socket()
    call("ioctl", probe.fileno(), SIOCSIFFLAGS, b"lo".ljust(16, b"\0") + words(2, 1).ljust(24, b"\0"))
    probe.close()


def own_shared_memory() -> bool:
    """Python's multiprocessing needs /dev/shm, and the host's is everyone's. Where we may, mount one of our own."""
    steps = (
        ("unshare", CLONE_NEWNS),
        ("mount", None, b"/", None, MS_REC_PRIVATE, None),
        ("mount", b"tmpfs", b"/dev/shm", b"tmpfs", 0, b"size=256m"),
    )
    return all(call(*step, must=False) == 0 for step in steps)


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
    for capability in range(64):  # Root would keep its powers over all that Landlock does not cover.
        call("prctl", PR_CAPBSET_DROP, capability, 0, 0, 0, must=False)
    call("capset", words(4, 0x20080522, 0), bytes(24))


def start(request: bytes, pipes: list[int]) -> int:
    argv, env, folder = marshal.loads(request)
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        _signal.set_wakeup_fd(-1)
        for number, pipe in enumerate(pipes):
            os.dup2(pipe, number)
        os.chdir(folder)
        if argv[1:2] == ["-Xforked"] and sys.platform == "linux":
            become_python(argv, env)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that would be inherited.
            _signal.signal(number, _signal.SIG_DFL)
        os.execvpe(argv[0], argv, env)
    except BaseException as error:
        os.write(2, f"{argv[0]}: {getattr(error, 'strerror', error)}\n".encode(errors="replace"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def become_python(argv: list[str], env: dict[str, str]) -> None:
    """Be what an exec of the session's Python would be: with none of our descriptors, handlers or modules."""
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    loaded = list(sys.modules)
    for name in loaded[loaded.index("os") + 1 :]:
        del sys.modules[name]
    os.environ.clear()
    os.environ.update(env)
    sys.executable, sys.argv = argv[0], ["-c"]
    sys.prefix = sys.exec_prefix = env["VIRTUAL_ENV"]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        errors = "backslashreplace" if number == 2 else "surrogateescape"
        stream = open(number, "w" if number else "r", 1 if number == 2 else -1, errors=errors, closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})
    import site

    site.main()
    exec(argv[-1], {"__name__": "__main__"})
    os._exit(0)


def kill(pid: int) -> None:
    for target in (-pid, pid):
        try:  # noqa: SIM105
            os.kill(target, _signal.SIGKILL)
        except OSError:
            pass


class Server:
    """Each request brings its own socket, on which the exit code goes back. Hanging that up kills the command."""

    def __init__(self, control: _socket.socket) -> None:
        self.control = control
        self.replies: dict[int, int] = {}  # by process id
        self.started: list[int] = []
        self.poll = select.poll()
        self.woken, wake = os.pipe()
        os.set_blocking(wake, False)
        _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        _signal.signal(_signal.SIGCHLD, lambda *_: None)
        for descriptor in (control.fileno(), self.woken):
            self.poll.register(descriptor, select.POLLIN)

    def serve(self) -> None:
        while True:
            ready = self.poll.poll()[0][0]
            if ready == self.woken:
                os.read(self.woken, 4096)
                self.reap()
            elif ready != self.control.fileno():
                pid = next(pid for pid, reply in self.replies.items() if reply == ready)
                kill(pid)
                self.forget(pid)
            elif not self.accept():
                break
        if sys.platform != "linux":  # Process groups are all that we can follow there.
            for pid in self.started:
                kill(pid)

    def accept(self) -> bool:
        kind, extra, _, _ = self.control.recvmsg(1, _socket.CMSG_SPACE(16))
        if not kind:
            return False
        reply, *pipes = descriptors = list(memoryview(extra[0][2]).cast("i"))
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if kind == b"L":
            send_listener(_socket.socket(fileno=reply))
            return True
        pid = start(receive(reply), pipes)
        self.started.append(pid)
        self.replies[pid] = reply
        self.poll.register(reply, select.POLLIN)
        for pipe in pipes:
            os.close(pipe)
        return True

    def forget(self, pid: int) -> None:
        self.poll.unregister(self.replies[pid])
        os.close(self.replies.pop(pid))

    def reap(self) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if pid in self.replies:
                code = os.waitstatus_to_exitcode(status)
                try:  # noqa: SIM105
                    os.write(self.replies[pid], bytes([code if code >= 0 else 128 - code]))
                except OSError:
                    pass
                self.forget(pid)


def send_listener(reply: _socket.socket) -> None:
    listener = _socket.socket()
    listener.bind(("127.0.0.1", 0))
    listener.listen(64)
    reply.sendmsg([b"L"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, words(4, listener.fileno()))])
    listener.close()
    reply.close()


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            pass
    return found


def guard(control: _socket.socket) -> None:
    """Without a PID namespace, stay outside as the parent that every orphan comes to. Returns in the child."""
    call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    gone, alive = os.pipe()
    if not (server := os.fork()):
        return
    os.close(alive)
    poll = select.poll()
    poll.register(control.fileno(), select.POLLRDHUP)
    poll.register(gone, select.POLLIN)
    poll.poll()
    doomed = [server]
    try:
        while True:
            for pid in doomed:
                kill(pid)
            os.waitpid(-1, 0 if doomed else os.WNOHANG)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            doomed = children()
    except ChildProcessError:
        os._exit(0)


def main() -> None:
    control = _socket.socket(fileno=int(sys.argv[1]))
    os.set_inheritable(control.fileno(), False)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    largest_file, own_network, landlock = marshal.loads(receive(control.fileno()))
    if sys.platform == "linux" and os.getpid() != 1:
        guard(control)
    hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file if hard < 0 else min(largest_file, hard),) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if own_network:
        leave_network()
    if landlock:
        handled, scoped, rules = landlock
        enter_landlock(handled, scoped, rules + [("/dev/shm", rules[-1][1])] * own_shared_memory())
        call("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)  # Commands may not trace us or take our descriptors.
    server = Server(control)
    control.send(b"R")
    server.serve()
    os._exit(0)


if __name__ == "__main__":
    main()
