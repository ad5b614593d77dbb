"""Opening sandbox sessions without a trial, and watching their processes from outside."""

import secrets
import time
import zipfile
from contextlib import suppress

import psutil

from pytest_codebench.core.process import Command
from pytest_codebench.sandbox.base import SessionSpec
from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap
from pytest_codebench.sandbox.host.landlock import Landlock


class UnforkedBubblewrap(Bubblewrap):
    forks = False


class OldLandlock(Landlock):
    """It uses no more of this kernel than Linux 6.8 has."""

    abi = min(4, Landlock().abi)


class RunnersLandlock(OldLandlock):
    """As on Ubuntu 24.04, where namespaces are forbidden."""

    ways = ((0, True),)


class UnbrokeredLandlock(OldLandlock):
    """As in a container with Docker's default profile."""

    ways = ((0, False),)


def open_session(sandbox, folder, cleanup, **settings):
    for name in ("workspace", "session"):
        (folder / name).mkdir(parents=True)
    session = sandbox.open(SessionSpec(folder / "workspace", folder / "session", cleanup, **settings))
    cleanup.callback(session.close)
    return session


def sh(session, script, *arguments, **settings):
    return session.exec(Command(["sh", "-c", script, "sh", *map(str, arguments)], **settings))


def python(session, code, *arguments, **settings):
    return session.exec(Command([session.python.executable, "-c", code, *map(str, arguments)], **settings))


def long_sleep():
    """A command that no other process on this machine has."""
    return f"sleep {10**6 + secrets.randbelow(10**8)}"


def running(command):
    count = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            count += process.cmdline() == command.split()
    return count


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def wheel(folder, name):
    """A package whose one module has `WHO = name`."""
    path, about = folder / f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{name}.py", f"WHO = {name!r}\n")
        archive.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", "")
    return path
