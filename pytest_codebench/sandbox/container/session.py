"""One container, and commands run in it."""

import errno
import os
import posixpath
import shlex
import socket
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from ...core.errors import Cancelled, TrialError, WorkspaceTooLarge
from ...core.process import Command, Completed, HostProcess, Process, communicate, run_tool
from ...core.storage import remove_tree
from ...tasks import tree as trees
from ...tasks.tree import Changes, Tree
from ..base import Python, SessionSpec
from ..files import HostFiles
from . import mounts, packages, streams
from .lease import Lease, new_name
from .tunnel import Tunnel

MAX_IMAGE_FOLDER = 8 << 30

# As the first process the shell cannot be killed from inside, and while it waits it reaps orphans.
IDLE = "while :; do sleep 86400; done"
# Variables come in one variable, since anyone on this machine can read a command line.
_START = """echo $$ >"$0"; eval "$CODEBENCH_SETTINGS" || exit 126; unset CODEBENCH_SETTINGS
command -v -- "$1" >/dev/null || { echo "$1: No such program in the image" >&2; set -- /bin/sh -c "exit 127"; }
"""
_BECOME = 'exec "$@"'
# podman now and then loses the exit code of a command that ends before its input has.
_RUN_AND_DRAIN = '(exec "$@"); code=$?; cat >/dev/null; exit $code'
_PUT = 'rm -rf -- "$@" && tar -xmof -'
_READ = '[ -e "$0" ] || exit 66; [ -f "$0" ] && head -c "$1" "$0" 2>/dev/null'
# A new volume starts with what the image has at its path.
_RECEIVE = """for each; do rm -rf "$each"/* "$each"/.[!.]*; done
chmod u+w /; tar -xof - -C /; code=$?; cat >/dev/null; exit $code"""


class Launch(NamedTuple):
    program: str
    options: tuple[str, ...]
    image: str
    root: str
    owner: str
    """The user's ids, as a container sees them."""
    helper_image: Callable[[], str]
    """An image that has Python."""
    shares_disk: bool = True
    volumes: tuple[str, ...] = ()
    """Named ones, as `--volume` takes them."""


class ContainerSession:
    """The workspace lives in the container."""

    temp = "/tmp"
    python = Python("python3", task_sites=None, fallback_sites=(mounts.SITE,))

    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        self.launch, self.spec, self.name, self.root = launch, spec, new_name(), launch.root
        self.host = spec.workspace if launch.shares_disk and not spec.workdir else None
        self._cwd = str(spec.folder)  # When memory runs out, podman leaves a file in the folder that it was started in.
        self._lease: Lease | None = None
        self._env: dict[str, str] = {}
        self._running = self._closed = False
        self._first_size = None if spec.workdir else sum(entry.size for entry in spec.files.values())
        self._unsent: dict[str, Path] = {}
        self._tunnels: list[Tunnel] = []
        self._lock = threading.RLock()

    def _start(self) -> None:
        program = self.launch.program
        with self._lock:
            if self._closed:
                raise Cancelled("the workspace is closed")
            if self._lease is None:
                volumes, self._env, self._unsent = mounts.provide(self.spec, shares_disk=self.launch.shares_disk)
                volumes += [f"--volume={volume}" for volume in self.launch.volumes]
                self._lease = self._create(volumes)
            elif not self._running:
                with suppress(TrialError):  # An agent can break its container. Its commands then fail, and so does it.
                    run_tool([program, "start", self.name], cwd=self._cwd)
            self._running = True

    def _create(self, volumes: Sequence[str]) -> Lease:
        return self._run([*volumes, "--entrypoint=/bin/sh"], ["-c", IDLE])

    def _run(self, options: Sequence[str], command: Sequence[str]) -> Lease:
        program = self.launch.program
        options = [*self.launch.options, *options, *self._limits(), *self._privileges()]
        run = [program, "run", "--detach", f"--name={self.name}", *options, self.launch.image, *command]
        return Lease(run, [program, "rm", "--force", "--volumes", self.name], self._cwd)

    def _send_files(self) -> None:
        """What would be mounted, if the engine could see our disk."""
        with self._lock:
            if not self._unsent:
                return
            emptied = [] if self.spec.workdir else [self.root, self.temp]
            receive = [self.launch.program, "exec", "--interactive", "--user=0:0", self.name, "/bin/sh", "-c", _RECEIVE]
            with tempfile.TemporaryFile(dir=self.spec.folder) as archive:
                streams.pack_paths(self._unsent, archive)
                archive.seek(0)
                run_tool([*receive, "sh", *emptied], stdin=archive, seconds=self.spec.limits.setup_seconds)
            self._unsent.clear()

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
        self._send_files()
        mark = f"/dev/shm/.{new_name()}"
        client = [self.launch.program, "exec", *options, "--env=CODEBENCH_SETTINGS", self.name, "/bin/sh", "-c"]
        variables = {**os.environ, "CODEBENCH_SETTINGS": self._settings({**self._env, **env})}
        enders = (lambda: self._kill(mark, options), self.end)
        return _Exec([*client, _START + script, mark, *argv], variables, self._cwd, *enders)

    def _settings(self, env: Mapping[str, str]) -> str:
        root, blocks = shlex.quote(self.root), (self.spec.limits.workspace_mb + 1) << 11
        lines = [f"ulimit -c 0; ulimit -f {blocks}; PATH=$PATH:{mounts.TOOLS}/bin"]
        if self.spec.package:
            lines.append(f"PATH={packages.FOLDER}/bin:$PATH")
        lines += [f"export {name}={shlex.quote(text)}" for name, text in env.items() if name.isidentifier()]
        return "\n".join([*lines, f"{{ [ -d {root} ] || mkdir -p {root}; }} && cd {root}"])

    def _kill(self, mark: str, options: Sequence[str]) -> None:
        """Ending the client would leave the command running. Each command leads its own process group."""
        script = 'read -r group <"$0" && kill -9 "-$group"'
        user = [option for option in options if option.startswith("--user=")]
        client = HostProcess([self.launch.program, "exec", *user, self.name, "/bin/sh", "-c", script, mark])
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
        self._send_files()
        store = self._store()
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

    def _store(self) -> Path:
        (store := self.spec.folder / "store").mkdir(exist_ok=True)
        return store

    def _fetch_home(self, home: Path) -> None:
        with self._copied(mounts.HOME) as stream:
            trees.write(streams.unpacked(stream, self._store(), self.spec.limits.workspace_mb << 20), home)
        remove_tree(self._store())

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
        """It is on our own loopback, and commands reach it at the same port of theirs."""
        listener = socket.create_server(("127.0.0.1", 0))
        with self._lock, ExitStack() as unless_it_works:
            unless_it_works.callback(listener.close)
            ways = (lambda arguments: self.spawn(["python3", *arguments], {}), self._python_beside)
            self._tunnels.append(Tunnel(listener.getsockname()[1], ways, self._lock))
            unless_it_works.pop_all()
        return listener

    def _python_beside(self, arguments: Sequence[str]) -> Process:
        """For an image without Python: in another container on its network, which ends when its input does."""
        options = [*self.launch.options, f"--network=container:{self.name}", "--entrypoint=python3"]
        run = [self.launch.program, "run", "--rm", "--interactive", *options, self.launch.helper_image()]
        return HostProcess([*run, *arguments], cwd=self._cwd)

    def _close_tunnels(self) -> None:
        while self._tunnels:
            self._tunnels.pop().close()

    def end(self) -> None:
        """Stopping the container leaves the job to the kernel, and keeps its files."""
        with self._lock:
            self._close_tunnels()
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
            if self.spec.home and not (self.launch.shares_disk or self.spec.workdir):
                self._fetch_home(self.spec.home)
            run_tool([program, "commit", self.name, name := f"codebench-install:{self.spec.keep_as}"])
            return name
        self.spec.cleanup.callback(Lease([program, "commit", self.name, name], [program, "rmi", name]).release)
        return name

    def close(self) -> None:
        with self._lock, ExitStack() as stack:
            self._close_tunnels()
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
