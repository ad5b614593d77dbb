"""What a container gets from this machine: its files and its variables."""

import os
import shutil
import tempfile
from dataclasses import replace
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import NamedTuple

from ...core import machine
from ...core.storage import cached_folder
from ...core.text import digest
from .. import pythons, visibility
from ..base import COMMON_VARIABLES, SessionSpec

WORKSPACE, HOME, TOOLS = "/workspace", "/codebench/home", "/codebench/tools"
SITE = f"{TOOLS}/site"

_RUNNER = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "exceptiongroup", "tomli")
_LAUNCHERS = {"python": "", "pip": "-m pip", "pip3": "-m pip", "pytest": "-m pytest"}


def _tools() -> Path:
    """pytest and pip for images without them: a copy, so that the rest of our site-packages stays out of sight."""

    def build(folder: Path) -> None:
        for name in ("site", "path", "bin"):
            (folder / name).mkdir()
        for module in (*_runner_modules(), *pythons.bundled_pip()):
            (shutil.copytree if module.is_dir() else shutil.copy2)(module, folder / "site" / module.name)
        for name, version in versions.items():  # pytest looks these up for its header.
            (about := folder / "site" / f"{name}-{version}.dist-info").mkdir()
            (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        # PYTHONPATH comes before the image's own packages, so it holds only a line that puts ours after them.
        last = [SITE, *(f"{SITE}/{wheel.name}" for wheel in pythons.bundled_pip())]
        (folder / "path" / "sitecustomize.py").write_text(f"import sys; sys.path += {last!a}\n")
        for name, arguments in _LAUNCHERS.items():
            (folder / "bin" / name).write_bytes(f'#!/bin/sh\nexec python3 {arguments} "$@"\n'.encode())
        for path in (folder, *folder.rglob("*")):  # The container's user may be anyone.
            path.chmod(0o755)

    versions = {name: metadata.version(name) for name in ("pytest", "pluggy")}
    return cached_folder(
        "runners", digest([versions, [(path, path.stat().st_mtime) for path in _runner_modules()]]), build
    )


@cache
def _runner_modules() -> tuple[Path, ...]:
    origins = (Path(spec.origin) for spec in map(util.find_spec, _RUNNER) if spec and spec.origin)
    return tuple(path.parent if path.name == "__init__.py" else path for path in origins)


class Provision(NamedTuple):
    volumes: list[str]
    """Options for `run`."""
    env: dict[str, str]
    """For every command."""
    copies: dict[str, Path]
    """Host paths to send once it runs, by their paths there."""


def provide(spec: SessionSpec, *, shares_disk: bool) -> Provision:
    if spec.package or not shares_disk:  # Built for another system, perhaps, and too large to send.
        spec = replace(spec, readable=tuple(path for path in spec.readable if path not in spec.installations))
    own = {name: spec.folder / name for name in ("home", "tmp", "shm", "empty")}
    for folder in own.values():
        folder.mkdir()
        folder.chmod(0o1777 if folder.name in ("tmp", "shm") else 0o755)  # A service may be another user.
    shown, writable = {TOOLS: _tools(), **_readable(spec, own["empty"])}, {}
    env = {} if spec.workdir else {**COMMON_VARIABLES, "HOME": HOME, "TMPDIR": "/tmp", "PYTHONPATH": f"{TOOLS}/path"}
    if not spec.workdir:
        writable = {
            WORKSPACE: spec.workspace,
            HOME: spec.home or own["home"],
            "/tmp": own["tmp"],
            "/dev/shm": own["shm"],
        }
        env |= {"PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_ROOT_USER_ACTION": "ignore"}
    if spec.installing:  # Setup runs as root, in a folder that is the user's.
        env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": WORKSPACE}
    online = visibility.network_variables(installing=spec.installing) if spec.network or spec.installing else {}
    for name, value in online.items():
        # Under their own names, this machine's certificates would cover the image's.
        moved = {str(path): f"/codebench/host{path}" for path in visibility.named_paths({name: value})}
        shown |= {inside: visibility.real(path) for path, inside in moved.items()}
        env[name] = " ".join(moved.get(word.removeprefix("file://"), word) for word in value.split(" "))
    if not shares_disk:  # In volumes, since no saved image may hold the workspace or the installers' logins.
        own_volumes = ["/codebench"] if spec.workdir else ["/codebench", WORKSPACE, "/tmp"]
        copies = {inside: path for inside, path in writable.items() if inside != "/dev/shm"}
        return Provision([f"--volume={path}" for path in own_volumes], env, copies | shown)
    volumes = [f"{path}:{inside}" for inside, path in writable.items()]
    volumes += [f"{path}:{inside}:ro" for inside, path in shown.items()]
    return Provision([f"--volume={volume}" for volume in volumes], env, {})


def _readable(spec: SessionSpec, empty: Path) -> dict[str, Path]:
    """Folders such as /usr, and the programs in /usr/bin, stay the image's."""

    def systems(path: Path) -> bool:
        inside = any(path.is_relative_to(top) for top in visibility.system_paths() if top.name != "opt")
        if str(path.parent) in ("/bin", "/sbin", "/usr/bin", "/usr/sbin"):
            return True
        return path.is_dir() and inside and len(path.parts) <= (4 if "local" in path.parts else 3)

    wanted = [path for path in spec.readable if path.exists() and not systems(visibility.real(path))]
    private = (machine.home(), Path(tempfile.gettempdir()), *spec.hidden, *visibility.shipped_copies(tuple(wanted)))
    layers = visibility.layers(wanted, private)
    mounts = {str(path): path if shown else empty if path.is_dir() else Path(os.devnull) for path, shown in layers}
    links = (path for path in wanted if not any(path.is_relative_to(top) for top in mounts))
    return mounts | {str(path): visibility.real(path) for path in links}
