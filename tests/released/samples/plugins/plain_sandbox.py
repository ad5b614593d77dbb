"""A third party's sandbox, written against the protocol of 0.1.0 and nothing else. Never add a member to it.

Completed, Python and Entry were not public, so it has its own.
"""

import hashlib
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Python:
    executable: str
    task_sites: tuple = ()
    fallback_sites: tuple = ()


@dataclass(frozen=True)
class Completed:
    code: int | None
    stdout: str = ""
    stderr: str = ""
    truncated: bool = False

    @property
    def timed_out(self):
        return self.code is None

    @property
    def output(self):
        return self.stdout + self.stderr


@dataclass(frozen=True)
class Entry:
    kind: str = "file"
    data: bytes = b""
    mode: int = 0o644
    file: None = None
    size: int = 0
    stamp: tuple = (0, 0)

    def open(self):
        return io.BytesIO(self.data)

    def read(self):
        return self.data

    def digest(self):
        return f"{self.kind}:{hashlib.sha256(self.data).hexdigest()}"

    def same(self, other):
        return other is not None and (self.kind, self.mode, self.data) == (other.kind, other.mode, other.read())


class Process:
    def __init__(self, argv, env, folder):
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(
            ["/bin/sh", "-c", 'exec "$@"', "sh", *argv],  # So that a missing program exits 127.
            bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd=folder, start_new_session=True,
        )
        self.stdin, self.stdout, self.stderr = self._popen.stdin, self._popen.stdout, self._popen.stderr
        self._killed = False

    def wait(self, seconds):
        with suppress(subprocess.TimeoutExpired):
            return self._popen.wait(seconds)
        return None

    def kill(self):
        if not self._killed:
            self._killed = True
            with suppress(ProcessLookupError):
                os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.wait()


class PlainSession:
    def __init__(self, spec):
        self.host, self.root, self.temp = spec.workspace, str(spec.workspace), str(spec.folder / "tmp")
        self.python = Python(sys.executable)
        self._spec, self._home, self._processes = spec, spec.folder / "home", []
        os.mkdir(self.temp)
        if spec.saved:
            shutil.copytree(spec.saved.removeprefix("saved:"), self._home)
        else:
            self._home.mkdir()

    def spawn(self, argv, env):
        path = os.pathsep.join([f"{self._home}/bin", os.path.dirname(sys.executable), os.defpath])
        own = {"PATH": path, "HOME": str(self._home), "TMPDIR": self.temp, "IN_PLAIN": "yes"}
        own |= {"INSTALLING": str(self._spec.installing), "PYTHONDONTWRITEBYTECODE": "1"}
        self._processes.append(process := Process(argv, own | dict(env), self.root))
        return process

    def exec(self, command):
        process, deadline = self.spawn(command.argv, command.env), time.monotonic() + command.seconds
        heard = bytearray(), bytearray()

        def feed():
            with suppress(OSError), io.BufferedWriter(process.stdin) as pipe:
                pipe.write(command.stdin)

        def hear(pipe, kept):
            with pipe:
                while chunk := pipe.read(1 << 16):
                    kept += chunk
                    if command.on_output:
                        command.on_output(chunk)

        threads = [threading.Thread(target=hear, args=pair) for pair in zip((process.stdout, process.stderr), heard)]
        threads.append(threading.Thread(target=feed))
        for thread in threads:
            thread.start()
        try:
            while (code := process.wait(0.02)) is None:
                if time.monotonic() > deadline or (command.interrupt and command.interrupt()):
                    break
        finally:
            process.kill()
            for thread in threads:
                thread.join()
        texts = (data[: command.max_output].decode(errors="replace") for data in heard)
        return Completed(code, *texts, max(map(len, heard)) > command.max_output)

    def put(self, changes):
        for name, entry in changes.items():
            path = Path(self.root, name)
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            if entry is None:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if entry.kind == "dir":
                path.mkdir()
            elif entry.kind == "link":
                path.symlink_to(os.fsdecode(entry.data))
            else:
                path.write_bytes(entry.read())
                path.chmod(entry.mode)

    def get(self, path="."):
        tree = {}
        for each in Path(self.root, path).rglob("*"):
            name = each.relative_to(self.root).as_posix()
            if each.is_symlink():
                tree[name] = Entry("link", os.fsencode(os.readlink(each)))
            elif each.is_file():
                data = each.read_bytes()
                tree[name] = Entry("file", data, each.stat().st_mode & 0o777, size=len(data))
            elif not any(each.iterdir()):
                tree[name] = Entry("dir")
        return tree

    def read(self, path, limit):
        with open(os.path.join(self.root, path), "rb") as file:
            return file.read(limit)

    def listen(self):
        return socket.create_server(("127.0.0.1", 0))

    def end(self):
        while self._processes:
            self._processes.pop().kill()

    def save(self):
        kept = self._spec.folder.with_name("plain-saved")
        shutil.copytree(self._home, kept)
        self._spec.cleanup.callback(shutil.rmtree, kept, ignore_errors=True)
        return f"saved:{kept}"

    def close(self):
        self.end()


class Plain:
    name = "plain"
    runs_images = False

    @property
    def stops(self):
        return frozenset()

    def problem(self):
        return None

    def open(self, spec):
        return PlainSession(spec)


def pytest_codebench_sandboxes():
    return {"plain": Plain}
