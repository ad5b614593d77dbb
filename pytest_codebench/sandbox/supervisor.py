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
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from . import confinement


def receive(descriptor: int) -> bytes:
    def exactly(size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := os.read(descriptor, size - len(data))):
                raise EOFError
            data += chunk
        return data

    return exactly(int.from_bytes(exactly(4)))


def start(request: bytes, pipes: list[int]) -> int:
    argv, env, folder, code = marshal.loads(request)
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        _signal.set_wakeup_fd(-1)
        for number, pipe in enumerate(pipes):
            os.dup2(pipe, number)
        os.chdir(folder)
        if code and sys.platform == "linux":
            become_python(argv[0], env, code)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that would be inherited.
            _signal.signal(number, _signal.SIG_DFL)
        os.execvpe(argv[0], argv, env)
    except BaseException as error:
        os.write(2, f"{argv[0]}: {getattr(error, 'strerror', error)}\n".encode(errors="replace"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def keep_only_streams() -> None:
    """In a fork of a server, let go of all that is the server's."""
    _signal.set_wakeup_fd(-1)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)


def become_python(executable: str, env: dict[str, str], code: "CodeType") -> None:
    """Be what an exec of the session's Python would be: with none of our descriptors, handlers or modules."""
    keep_only_streams()
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    loaded = list(sys.modules)
    # Held on to, since freeing them would copy most of the pages that we share with the server.
    _ours = [sys.modules.pop(name) for name in loaded[loaded.index("site") + 1 :]]
    os.environ.clear()
    os.environ.update(env)
    sys.executable, sys.argv = executable, ["-c"]
    sys.prefix = sys.exec_prefix = env["VIRTUAL_ENV"]
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        errors = "backslashreplace" if number == 2 else "surrogateescape"
        stream = open(number, "w" if number else "r", 1 if number == 2 else -1, errors=errors, closefd=False)  # noqa: SIM115
        vars(sys).update({name: stream, f"__{name}__": stream})
    site.main()
    exec(code, {"__name__": "__main__"})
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
        pid = fork_session(*pipes) if kind == b"F" else start(receive(reply), pipes)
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
    reply.sendmsg([b"L"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, confinement.words(4, listener.fileno()))])
    listener.close()
    reply.close()


def fork_session(control: int) -> int:
    """What a template does in place of starting a command. Only the fork reads the session's settings."""
    if pid := confinement.fork_apart():
        return pid
    try:
        os.dup2(1, 2)
        os.dup2(control, 0)
        keep_only_streams()
        main(0)
    finally:
        os._exit(1)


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
    confinement.call("prctl", confinement.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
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


def make_files(folder: str, files: list[tuple[str, str, bytes, int]]) -> None:
    """Unless an earlier supervisor of this session has."""
    if os.path.lexists(folder):
        return
    for parent in sorted({"", *(path if kind == "dir" else path.rpartition("/")[0] for path, kind, *_ in files)}):
        os.makedirs(f"{folder}/{parent}")
    for path, kind, data, mode in files:
        if kind == "link":
            os.symlink(data, f"{folder}/{path}")
        elif kind == "file":
            file = os.open(f"{folder}/{path}", os.O_WRONLY | os.O_CREAT)
            while data:
                data = data[os.write(file, data) :]
            os.fchmod(file, mode)
            os.close(file)


def warm_up(sites: list[str]) -> None:
    """The first use of ctypes, of the compiler and of a folder of packages is slow, so have it before the forks."""
    confinement.call("getpid")
    compile("", "", "exec")
    sys.meta_path[-1].find_spec("sitecustomize", [*sys.path, *sites])  # Only lists them.


def main(descriptor: int) -> None:
    control = _socket.socket(fileno=descriptor)
    os.set_inheritable(descriptor, False)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    settings = marshal.loads(receive(descriptor))
    if settings["template"]:
        warm_up(settings["sites"])
    if sys.platform == "linux" and os.getpid() != 1:
        guard(control)
    if largest := settings["largest_file"]:
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest if hard < 0 else min(largest, hard),) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if settings["own_root"]:
        confinement.leave_template(*settings["own_root"])
    if settings["own_network"]:
        confinement.leave_network()
    if settings["landlock"]:
        confinement.enter_landlock(*settings["landlock"])
    for folder, files in settings["folders"]:
        make_files(folder, files)
    server = Server(control)
    control.send(b"R")
    server.serve()
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
