"""Programs that slower tests need, installed once under $CODEBENCH_TEST_TOOLS."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pytest_codebench.core.storage import locked


def once(name, install):
    """A folder that `install` has filled."""
    tools = Path(os.environ.get("CODEBENCH_TEST_TOOLS") or Path.home() / ".cache" / "codebench-tests")
    tools.mkdir(parents=True, exist_ok=True)
    folder = tools / name
    with locked(tools / f"{name}.lock"):
        if not (folder / "installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            (folder / "installed").touch()
    return folder


def run(*argv):
    subprocess.run(argv, check=True, stdin=subprocess.DEVNULL)


def from_pip(name, *requirements):
    """The bin folder of a virtual environment with these packages."""

    def install(folder):
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin" / "python", "-m", "pip", "install", "--quiet", *requirements)

    return once(name, install) / "bin"


def from_conda(folder, *packages):
    run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge", *packages)


def from_npm(name, package):
    return once(name, lambda folder: run("npm", "install", "--global", f"--prefix={folder}", package)) / "bin"
