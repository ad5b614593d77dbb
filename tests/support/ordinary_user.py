"""Running as a user who is not root, and who may be unable to read this checkout or this Python."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import pytest_codebench
from pytest_codebench.tasks.shipped import SHIPPED

USER = 65534
INSTALLER_SETTINGS = ("PIP_", "NPM_CONFIG_", "SSL_CERT_", "NODE_EXTRA_CA_CERTS")


def distributions(*names):
    found, pending = {}, list(names)
    while pending:
        distribution = metadata.distribution(pending.pop())
        if found.setdefault(distribution.name, distribution) is distribution:
            needs = map(Requirement, distribution.requires or ())
            pending += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return found.values()


def copy_installation(site):
    for distribution in distributions("pytest-codebench", "pip", "setuptools"):
        for file in distribution.files:
            if ".." not in file.parts and file.suffix != ".pth" and file.locate().is_file():
                (site / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file.locate(), site / file)
    shutil.copytree(Path(pytest_codebench.__file__).parent, site / "pytest_codebench", dirs_exist_ok=True)
    shutil.copytree(SHIPPED, site / "pytest_codebench/benchmark_tasks", dirs_exist_ok=True)


@contextmanager
def ordinary_user(*, namespaces):
    """Yields that user's home, with an installed copy in it, and a function that runs its pytest there."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        home = Path(folder)
        os.chown(home, USER, USER)
        env = {name: value for name, value in os.environ.items() if name.upper().startswith(INSTALLER_SETTINGS)}
        env |= {
            "HOME": folder,
            "PATH": f"{home}/venv/bin:{home}/go/bin:/usr/bin:/bin",
            "DOCKER_HOST": f"unix://{home}/none",
        }
        as_user = {"user": USER, "group": USER, "extra_groups": [], "cwd": home, "env": env}
        base = Path(sys.executable).resolve()
        readable = all(each.stat().st_mode & 1 for each in base.parents)
        subprocess.run([base if readable else "/usr/bin/python3", "-m", "venv", "--without-pip", "venv"], **as_user)
        site = home / f"venv/lib/python{sysconfig.get_python_version()}/site-packages"
        assert site.is_dir(), (
            "run this with a Python that any user can read, or of the same version as /usr/bin/python3"
        )
        copy_installation(site)
        wrapper = [] if namespaces else ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]

        def pytest(*arguments):
            argv = [*wrapper, home / "venv/bin/python", "-m", "pytest", *arguments]
            return subprocess.run(argv, capture_output=True, text=True, **as_user)

        yield home, pytest
