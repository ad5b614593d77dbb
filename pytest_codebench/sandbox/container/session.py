"""One container, and commands run in it."""

import errno
import os
import posixpath
import shlex
import socket
import tarfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple

from ...core.errors import Cancelled, TrialError, WorkspaceTooLarge
from ...core.process import Command, Completed, HostProcess, Process, communicate, run_tool
from ...tasks import tree as trees
from ...tasks.tree import Changes, Tree
from ..base import Python, SessionSpec
from ..files import HostFiles
from . import mounts, streams
from .lease import Lease, new_name

MAX_IMAGE_FOLDER = 8 << 30

# As the first process the shell cannot be killed from inside, and while it waits it reaps orphans.
_IDLE = "while :; do sleep 86400; done"
# Variables come in one variable, since anyone on this machine can read a command line.
_START = """echo $$ >"$0"; eval "$CODEBENCH_SETTINGS" || exit 126; unset CODEBENCH_SETTINGS
command -v -- "$1" >/dev/null || { echo "$1: No such program in the image" >&2; set -- /bin/sh -c "exit 127"; }
"""
_BECOME = 'exec "$@"'
# podman now and then loses the exit code of a command that ends before its input has.
_RUN_AND_DRAIN = '(exec "$@"); code=$?; cat >/dev/null; exit $code'
_PUT = 'rm -rf -- "$@" && tar -xmof -'
_READ = '[ -e "$0" ] || exit 66; [ -f "$0" ] && head -c "$1" "$0" 2>/dev/null'
_SEND_LISTENER = """
import array, socket, sys
listener, link = socket.socket(), socket.socket(socket.AF_UNIX)
listener.bind(("127.0.0.1", 0))
listener.listen(64)
link.connect(sys.argv[1])
link.sendmsg([b"L"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [listener.fileno()]))])
"""


class Launch(NamedTuple):
    program: str
    options: tuple[str, ...]
    image: str
    root: str
    owner: str
    """The user's ids, as a container sees them."""
    helper_image: Callable[[], str]
    """An image that has Python."""


class ContainerSession:
    """The workspace lives in the container."""

    temp = "/tmp"
    python = Python("python3", task_sites=None, fallback_sites=(mounts.SITE,))

    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        self.launch, self.spec, self.name, self.root = launch, spec, new_name(), launch.root
        self.host = None if spec.workdir else spec.workspace
        self._cwd = str(spec.folder)  # When memory runs out, podman leaves a file in the folder that it was started in.
        self._lease: Lease | None = None
        self._env: dict[str, str] = {}
        self._running = self._closed = False
        self._first_size: int | None = None
        self._lock = threading.RLock()

    def _start(self) -> None:
        program = self.launch.program
        with self._lock:
            if self._closed:
                raise Cancelled("the workspace is closed")
            if self._lease is None:
                volumes, self._env = mounts.provide(self.spec)
                options = [*volumes, *self._limits(), *self._privileges()]
                run = [program, "run", "--detach", f"--name={self.name}", *self.launch.options, *options]
                remove = [program, "rm", "--force", "--volumes", self.name]
                self._lease = Lease([*run, "--entrypoint=/bin/sh", self.launch.image, "-c", _IDLE], remove, self._cwd)
            elif not self._running:
                with suppress(TrialError):  # An agent can break its container. Its commands then fail, and so does it.
                    run_tool([program, "start", self.name], cwd=self._cwd)
            self._running = True

    def _limits(self) -> list[str]:
        limits = self.spec.limits
        memory = limits.memory_mb and f"{limits.memory_mb}m"
        bounds = {"memory": memory, "memory-swap": memory, "cpus": limits.cpus, "pids-limit": limits.processes}
        return [f"--{name}={value}" for name, value in bounds.items() if value]

    def _privileges(self) -> list[str]:
        network = [] if self.spec.network or self.spec.installing else ["--network=none"]
        if self.spec.workdir:
            return network
        confined = [f"--user={self.launch.owner}", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        return [*network, *(["--user=0:0"] if self.spec.installing else confined)]

    def spawn(self, argv: Sequence[str], env: Mapping[str, str]) -> Process:
        return self._spawn(argv, env, _BECOME, "--interactive")

    def spawn_service(self, argv: Sequence[str], env: Mapping[str, str]) -> Process:
        """With `workdir`, commands keep the user that the image gives them."""
        if self.launch.owner == "0:0" and not self.spec.workdir:
            return self._spawn(argv, {"HOME": self.temp, **env}, _BECOME, "--user=65534:65534")
        return self.spawn(argv, env)

    def exec(self, command: Command) -> Completed:
        how = (_RUN_AND_DRAIN, "--interactive") if command.stdin else (_BECOME,)
        return communicate(self._spawn(command.argv, command.env, *how), command)

    def _spawn(self, argv: Sequence[str], env: Mapping[str, str], script: str, *options: str) -> Process:
        self._start()
        mark = f"/dev/shm/.{new_name()}"
        client = [self.launch.program, "exec", *options, "--env=CODEBENCH_SETTINGS", self.name, "/bin/sh", "-c"]
        variables = {**os.environ, "CODEBENCH_SETTINGS": self._settings({**self._env, **env})}
        enders = (lambda: self._kill(mark), self.end)
        return _Exec([*client, _START + script, mark, *argv], variables, self._cwd, *enders)

    def _settings(self, env: Mapping[str, str]) -> str:
        root, blocks = shlex.quote(self.root), (self.spec.limits.workspace_mb + 1) << 11
        lines = [f"ulimit -c 0; ulimit -f {blocks}; PATH=$PATH:{mounts.TOOLS}/bin"]
        lines += [f"export {name}={shlex.quote(text)}" for name, text in env.items() if name.isidentifier()]
        return "\n".join([*lines, f"{{ [ -d {root} ] || mkdir -p {root}; }} && cd {root}"])

    def _kill(self, mark: str) -> None:
        """Ending the client would leave the command running. Each command leads its own process group."""
        script = 'read -r group <"$0" && kill -9 "-$group"'
        client = HostProcess([self.launch.program, "exec", self.name, "/bin/sh", "-c", script, mark])
        communicate(client, Command((), seconds=10))

    def put(self, changes: Changes) -> None:
        paths = sorted(changes, key=lambda path: changes[path] is not None)
        for start in range(0, len(paths), 1000):
            part = {path: changes[path] for path in paths[start : start + 1000]}
            replaced = [path for path, entry in part.items() if not entry or entry.kind != "dir"]
            script = _PUT if any(part.values()) else _PUT.partition(" && ")[0]
            done = self.exec(Command(["sh", "-c", script, "sh", *replaced], 600, stdin=streams.packed(part)))
            if done.code != 0:
                raise OSError(errno.EIO, done.stderr.strip() or "the files could not be written in the container")

    def get(self, path: str = ".") -> Tree:
        """Through the engine, which needs no program in the container. A whole file system is never copied."""
        if (folder := posixpath.normpath(posixpath.join(self.root, path))) == "/":
            return {}
        if self._lease is None:
            self._start()
        (store := self.spec.folder / "store").mkdir(exist_ok=True)
        room = MAX_IMAGE_FOLDER if self._first_size is None else self._first_size
        try:
            with self._copied(folder) as stream:
                tree = streams.unpacked(stream, store, room + (self.spec.limits.workspace_mb << 20))
        except (tarfile.TarError, ValueError) as error:
            if path != ".":
                raise OSError(errno.ENOENT, "No such folder") from None
            if self.exec(Command(["ls", "-A"])).stdout:
                raise WorkspaceTooLarge(f"the workspace cannot be read back: {error}") from None
            tree = {}
        if path == "." and self._first_size is None:
            self._first_size = sum(entry.size for entry in tree.values())
        return {trees.inside(f"{path}/{name}"): entry for name, entry in tree.items()}

    @contextmanager
    def _copied(self, folder: str) -> Iterator[IO[bytes]]:
        """The client gets time to finish: killed while it unmounts, podman cannot start the container again."""
        client = HostProcess([self.launch.program, "cp", f"{self.name}:{folder}/.", "-"])
        with client.stdin, client.stdout, client.stderr:
            try:
                yield client.stdout
            finally:
                deadline = time.monotonic() + 30
                while client.stdout.read(1 << 16) and time.monotonic() < deadline:
                    pass
                if client.wait(30) is None:
                    client.kill()

    def read(self, path: str, limit: int) -> bytes:
        chunks: list[bytes] = []
        argv = ["sh", "-c", _READ, f"./{path}", str(limit)]
        done = self.exec(Command(argv, max_output=max(limit, 1000), on_output=chunks.append))
        if done.code == 66:
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        if done.code != 0:
            raise OSError(errno.EINVAL, done.stderr.strip() or "Not a regular file that can be read")
        return b"".join(chunks)[:limit]

    def listen(self) -> socket.socket:
        """The socket is made inside, and handed out through a unix socket in a folder that both sides see."""
        if not hasattr(os, "O_PATH"):
            raise TrialError("runner", "an agent in a container can reach its model only where containers run on Linux")
        self._start()
        name = new_name()
        with socket.socket(socket.AF_UNIX) as link, ExitStack() as stack:
            folder = os.open(self.spec.folder / "link", os.O_PATH)
            stack.callback(os.close, folder)
            link.bind(path := f"/proc/self/fd/{folder}/{name}")  # The real path may be too long for a socket.
            stack.callback(os.unlink, path)
            os.chmod(path, 0o666)
            link.listen()
            link.settimeout(10)
            self._send_listener(["-I", "-S", "-c", _SEND_LISTENER, f"{mounts.LINK}/{name}"])
            listener = socket.socket(fileno=socket.recv_fds(stack.enter_context(link.accept()[0]), 1, 1)[1][0])
        listener.set_inheritable(False)
        return listener

    def _send_listener(self, arguments: list[str]) -> None:
        if self.exec(Command(["python3", *arguments])).code != 0:
            shared = [f"--network=container:{self.name}", f"--volume={self.spec.folder / 'link'}:{mounts.LINK}:ro"]
            helper = [*self.launch.options, *shared, "--entrypoint=python3", self.launch.helper_image()]
            run_tool([self.launch.program, "run", "--rm", *helper, *arguments])

    def end(self) -> None:
        """Stopping the container leaves the job to the kernel, and keeps its files."""
        with self._lock:
            if self._running:
                if self.spec.installing and self.host:
                    mounted = (self.root, self.temp, mounts.HOME, "/dev/shm")
                    self.exec(Command(["chown", "-hR", self.launch.owner, *mounted], 600))
                run_tool([self.launch.program, "stop", self.name])
            self._running = False

    def save(self) -> str:
        if self._lease is None:
            return self.launch.image
        name, program = new_name(), self.launch.program
        if self.spec.keep_as:
            run_tool([program, "commit", self.name, name := f"codebench-install:{self.spec.keep_as}"])
            return name
        self.spec.cleanup.callback(Lease([program, "commit", self.name, name], [program, "rmi", name]).release)
        return name

    def close(self) -> None:
        with self._lock, ExitStack() as stack:
            if self._lease:
                stack.callback(self._lease.release)
            if self.spec.installing:
                self.end()
            self._closed, self._running = True, False


class MountedSession(HostFiles, ContainerSession):
    """The workspace is a host folder, mounted in the container."""

    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        HostFiles.__init__(self, spec.workspace)
        ContainerSession.__init__(self, launch, spec)


class _Exec(HostProcess):
    def __init__(self, argv: Sequence[str], env: Mapping[str, str], cwd: str, *enders: Callable[[], None]) -> None:
        """`enders` are ways to end the command, mildest first."""
        super().__init__(argv, env, cwd)
        self._enders = enders

    def kill(self) -> None:
        for end in self._enders:
            end()
            if self.wait(5) is not None:
                return
        super().kill()
