"""The fork server, and the first process of each session: that starts the session's commands, and ends them all when
its control socket closes.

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
    from typing import Any

    from . import broker, confinement


def receive(descriptor: int) -> bytes:
    def exactly(size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := os.read(descriptor, size - len(data))):
                raise EOFError
            data += chunk
        return data

    return exactly(int.from_bytes(exactly(4)))


def receive_descriptors(control: _socket.socket) -> tuple[bytes, list[int]]:
    """One byte that says what is wanted, and the descriptors for it. Nothing once the other side has hung up."""
    kind, extra, _, _ = control.recvmsg(1, _socket.CMSG_SPACE(16))
    descriptors = list(memoryview(extra[0][2]).cast("i")) if kind else []
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return kind, descriptors


def start(request: bytes, pipes: list[int], landlocked: bool) -> int:
    argv, env, folder, code, service = marshal.loads(request)
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        _signal.set_wakeup_fd(-1)
        for number, pipe in enumerate(pipes):
            os.dup2(pipe, number)
        os.chdir(folder)
        if service and os.getuid() == 0 and sys.platform == "linux":
            confinement.become_nobody()
        elif landlocked:
            confinement.drop_capabilities()  # Root would keep its powers over all that Landlock does not cover.
        if code and sys.platform == "linux":
            close_from(3)
            if landlocked:
                confinement.allow_tracing()
            become_python(argv[0], env, code)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores these, and that would be inherited.
            _signal.signal(number, _signal.SIG_DFL)
        os.execvpe(argv[0], argv, env)
    except BaseException as error:
        os.write(2, f"{argv[0]}: {getattr(error, 'strerror', error)}\n".encode(errors="replace"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def close_from(first: int) -> None:
    os.closerange(first, max(map(int, os.listdir("/proc/self/fd"))) + 1)


def become_python(executable: str, env: dict[str, str], code: "CodeType") -> None:
    """Be what an exec of the session's Python would be: with none of our handlers or modules."""
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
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


class Supervisor:
    """Each request brings its own socket, on which the exit code goes back. Hanging that up kills the command."""

    def __init__(self, control: _socket.socket, landlocked: bool) -> None:
        self.control, self.landlocked = control, landlocked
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
        elif os.getpid() == 1:  # Our exit would end the others too, but only after our sockets have closed.
            end_descendants()

    def accept(self) -> bool:
        kind, descriptors = receive_descriptors(self.control)
        if not kind:
            return False
        reply, *pipes = descriptors
        if kind == b"L":
            (send_brokered_listener if self.landlocked else send_listener)(reply)
            return True
        pid = start(receive(reply), pipes, self.landlocked)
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


def send_descriptor(channel: _socket.socket, descriptor: int) -> None:
    channel.sendmsg([b"D"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, confinement.words(4, descriptor))])
    os.close(descriptor)


def send_listener(descriptor: int) -> None:
    reply, listener = _socket.socket(fileno=descriptor), _socket.socket()
    try:
        listener.bind(("127.0.0.1", 0))
        listener.listen(64)
        send_descriptor(reply, listener.detach())
    except OSError as error:
        reply.send(str(error).encode())
    reply.close()


def send_brokered_listener(reply: int) -> None:
    """A broker can only serve a process that may be traced, which we must not be."""
    if not os.fork():
        try:
            os.dup2(reply, 2)
            close_from(3)
            confinement.drop_capabilities()
            confinement.allow_tracing()
            send_listener(2)
        finally:
            os._exit(0)
    os.close(reply)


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


def end_descendants() -> None:
    """Return when all are gone. Every orphan comes to us, so that is when we have no child left."""
    try:
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            doomed = [-1] if os.getpid() == 1 else children()  # -1 is every other process of our namespace.
            for pid in doomed:
                kill(pid)
            os.waitpid(-1, 0 if doomed else os.WNOHANG)
    except ChildProcessError:
        pass


def guard(control: _socket.socket, brokering: "tuple[Any, ...] | None") -> _socket.socket:
    """Without a PID namespace, stay outside as the parent that every orphan comes to, and as the broker.

    Returns in the child, with a line to the parent.
    """
    confinement.call("prctl", confinement.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    line, childs_line = _socket.socketpair()
    if not (supervisor := os.fork()):
        line.close()
        return childs_line
    childs_line.close()
    poll = select.poll()
    for each in (control, line):
        poll.register(each.fileno(), select.POLLRDHUP)
    if brokering and (descriptors := receive_descriptors(line)[1]):
        notices, serving = descriptors[0], broker.Broker(*brokering)
        line.send(b"R")
        poll.register(notices, select.POLLIN)
        while poll.poll() == [(notices, select.POLLIN)]:
            serving.accept(notices)
    else:
        poll.poll()
    kill(supervisor)
    os.waitpid(supervisor, 0)
    end_descendants()
    os._exit(0)


def supervise(control: _socket.socket, settings: "dict[str, Any]") -> None:
    if settings["namespaces"]:
        confinement.enter_namespaces(settings["namespaces"], settings["covers"])
    to_guard = guard(control, settings["broker"]) if sys.platform == "linux" and os.getpid() != 1 else None
    largest, hard = settings["largest_file"], resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    largest = largest if hard < 0 else min(largest, hard)
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest, largest))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if settings["own_network"]:
        confinement.start_loopback()
    if settings["root"]:
        confinement.enter_root(settings["root"])
    if settings["landlock"]:
        confinement.enter_landlock(*settings["landlock"])
    if settings["seccomp"]:
        number, program = settings["seccomp"]
        notices = confinement.enter_seccomp(number, program, brokered=bool(settings["broker"]))
        if to_guard and settings["broker"]:
            send_descriptor(to_guard, notices)
            to_guard.recv(1)  # The broker must look at its folders before a command can put links in their place.
    supervisor = Supervisor(control, bool(settings["landlock"]))
    control.send(b"R")
    supervisor.serve()


def fork_supervisor(server: _socket.socket, request: bytes, control: int, errors: int) -> None:
    """Only the fork reads the session's settings, so no session finds another's in its memory."""
    if os.fork() if request == b"F" else confinement.fork_apart(own_network=request == b"N"):
        return
    try:
        server.close()
        os.dup2(errors, 2)
        os.setsid()
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        supervise(_socket.socket(fileno=control), marshal.loads(receive(control)))
    except BaseException as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
    finally:
        os._exit(0)


def serve_forks(server: _socket.socket, sites: list[str]) -> None:
    # The first use of ctypes, of the compiler and of a folder of packages is slow, so have it before the forks.
    confinement.call("getpid")
    compile("", "", "exec")
    sys.meta_path[-1].find_spec("sitecustomize", [*sys.path, *sites])
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    server.send(b"R")
    while True:
        request, descriptors = receive_descriptors(server)
        if not request:
            return
        fork_supervisor(server, request, *descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def main(descriptor: int) -> None:
    control = _socket.socket(fileno=descriptor)
    os.set_inheritable(descriptor, False)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    settings = marshal.loads(receive(descriptor))
    if "sites" in settings:
        serve_forks(control, settings["sites"])
    else:
        supervise(control, settings)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
