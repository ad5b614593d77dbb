"""A container engine of the tests' own, with images made from this machine's files. No registry is involved.

It takes Debian's podman, runc, busybox-static and python3. `docker` is the real client, served by podman.
"""

import os
import re
import shutil
import socket
import socketserver
import subprocess
import tarfile
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pydantic_core
import pytest

from pytest_codebench.core.storage import locked

TOOLS = Path(os.environ.get("CODEBENCH_TEST_TOOLS") or Path.home() / ".cache" / "codebench-tests") / "podman"

_SETTINGS = {
    # These also work where systemd is absent and limits cannot be raised, as inside a CI container.
    "CONTAINERS_CONF": """
        [containers]
        default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
        [engine]
        runtime = "runc"
        cgroup_manager = "cgroupfs"
        events_logger = "file"
        """,
    "CONTAINERS_STORAGE_CONF": f"""
        [storage]
        driver = "overlay"
        graphroot = "{TOOLS}/storage"
        runroot = "{TOOLS}/run"
        """,
    "CONTAINERS_REGISTRIES_CONF": """
        unqualified-search-registries = []
        [[registry]]
        prefix = "*.io"
        blocked = true
        """,
}


class Engine(NamedTuple):
    program: str
    python: str = "localhost/codebench-test-python:2"
    """An image with python3, bash and busybox's tools."""
    busybox: str = "localhost/codebench-test-busybox:1"
    node: str = "localhost/codebench-test-node:1"
    """The first, with Node and npm."""

    def run(self, *arguments):
        return subprocess.run([self.program, *arguments], capture_output=True, text=True, check=True).stdout

    def containers(self, using):
        """The containers, running or not, whose settings mention that path or name."""
        names = self.run("ps", "--all", "--quiet").split()
        shown = {name: subprocess.run([self.program, "inspect", name], capture_output=True).stdout for name in names}
        return [name for name, text in shown.items() if os.fsencode(using) in text]


@contextmanager
def engine(program):
    """Points `podman` or `docker`, in this process and its children, at the tests' own engine."""
    for needed in (program, "podman", "runc", "busybox", "/usr/bin/python3"):
        if not shutil.which(needed):
            pytest.fail(f"{needed} is not installed")
    found = Engine(program)
    TOOLS.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name in ("CONTAINER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "CODEBENCH_IMAGE"):
            patch.delenv(name, raising=False)
        for name, text in _SETTINGS.items():
            Path(folder, name).write_text(text)
            patch.setenv(name, f"{folder}/{name}")
        Path(folder, "config.json").write_text("{}")
        patch.setenv("DOCKER_HOST", f"unix://{folder}/socket")
        patch.setenv("DOCKER_CONFIG", folder)
        patch.setenv("DOCKER_BUILDKIT", "0")
        with locked(TOOLS / "lock"):
            _make_image(found.busybox, Path(folder), python=False)
            _make_image(found.python, Path(folder), python=True)
        if program == "podman":
            yield found
        else:
            with _service(Path(folder, "podman")), _relay(f"{folder}/socket", f"{folder}/podman"):
                yield found


_APART = """set -e; cd /; for each in $HIDDEN; do mount -t tmpfs none "$each"; done; exec "$@" """


@contextmanager
def engine_apart(program, *, network=False, node=False):
    """As `engine`, but it sees none of our folders, as on a Mac. Without `network`, nor does it see our network.

    With it, containers share ours, and so reach the package cache.
    """
    home = Path("/var/tmp/codebench-tests-engine")  # Its own store: mounts that it makes exist only for it.
    home.mkdir(exist_ok=True)
    with (
        engine("podman"),
        pytest.MonkeyPatch.context() as patch,
        tempfile.TemporaryDirectory(dir=home) as folder,
        locked(home / "lock"),
    ):
        settings = {name: text.replace(str(TOOLS), str(home)) for name, text in _SETTINGS.items()}
        settings["CONTAINERS_CONF"] += f'tmp_dir = "{home}/tmp"'
        if network:
            settings["CONTAINERS_CONF"] = settings["CONTAINERS_CONF"].replace("[engine]", 'netns = "host"\n[engine]')
        for name, text in settings.items():
            Path(folder, name).write_text(text)
            patch.setenv(name, f"{folder}/{name}")
        patch.setenv("HIDDEN", f"{Path(__file__).parents[2]} {Path.home()} /tmp")
        apart = ["unshare", "--mount", *([] if network else ["--net"]), "sh", "-c", _APART, "sh"]
        with _service(Path(folder, "podman"), apart), _relay(f"{folder}/socket", f"{folder}/podman"):
            patch.setenv("DOCKER_HOST", f"unix://{folder}/socket")
            patch.setenv("CONTAINER_HOST", f"unix://{folder}/podman")
            found = Engine(program)
            _make_image(found.python, Path(folder), python=True)
            if node:
                _make_image(found.node, Path(folder), python=True, node=True)
            yield found


@contextmanager
def _service(path, wrapper=()):
    argv = [*wrapper, "podman", "system", "service", "--time=900", f"unix://{path}"]
    with subprocess.Popen(argv, cwd=path.parent, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as service:
        try:
            while not path.exists():
                assert service.poll() is None, "podman's service did not start"
                time.sleep(0.05)
            yield
        finally:
            service.kill()


@contextmanager
def _relay(path, upstream):
    """Docker 28 sends `commit` with no body, which podman 4 takes for an error. This gives it an empty one."""
    bodiless = re.compile(rb"(\APOST /\S*commit\?.*)Content-Length: 0(\r\n.*)", re.DOTALL)

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(bodiless.sub(rb"\1Content-Length: 2\2{}", data))
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.socket(socket.AF_UNIX) as service:
                service.connect(upstream)
                threading.Thread(target=copy, args=(self.request, service), daemon=True).start()
                copy(service, self.request)

    with socketserver.ThreadingUnixStreamServer(path, Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _make_image(name, folder, python, node=False):
    if subprocess.run(["podman", "image", "exists", name]).returncode == 0:
        return
    with tarfile.open(folder / "image.tar", "w", dereference=True) as archive:

        def add(path, kind, mode=0o755, target=""):
            entry = tarfile.TarInfo(path)
            entry.type, entry.mode, entry.linkname = kind, mode, target
            archive.addfile(entry)

        add("tmp", tarfile.DIRTYPE, 0o1777)
        add("root", tarfile.DIRTYPE, 0o700)
        archive.add(shutil.which("busybox"), "usr/bin/busybox")
        add("bin", tarfile.SYMTYPE, target="usr/bin")
        for tool in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
            add(f"usr/bin/{tool}", tarfile.SYMTYPE, target="busybox")
        for path in python_files(*(["/usr/bin/node"] if node else [])) if python else ():
            archive.add(path, filter=lambda entry: None if "/config-3" in entry.name else entry)
        if node:
            archive.add(Path(shutil.which("npm")).resolve().parents[1], "usr/lib/node_modules/npm")
            add("usr/bin/npm", tarfile.SYMTYPE, target="../lib/node_modules/npm/bin/npm-cli.js")
    search_path = "ENV PATH=/usr/local/bin:/usr/bin"
    subprocess.run(["podman", "import", "--quiet", "--change", search_path, folder / "image.tar", name], check=True)


def python_files(*others):
    """The system's Python, bash and these programs, with the libraries that they load."""
    library = Path("/usr/lib", Path("/usr/bin/python3").resolve().name)
    programs = ["/usr/bin/python3", "/usr/bin/bash", *others]
    modules = [*library.glob("lib-dynload/*.so"), pydantic_core._pydantic_core.__file__]  # A worker imports ours.
    needs = subprocess.check_output(["ldd", *programs, *modules], text=True)
    return [*programs, library, *sorted(set(re.findall(r"(/\S+) \(0x", needs)))]
