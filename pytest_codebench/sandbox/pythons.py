"""Python environments: a shared one for each set of requirements, and a thin writable layer for each session."""

import os
import site
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib import metadata, util
from pathlib import Path

from ..core.process import run_tool
from ..core.storage import cached_folder
from ..core.text import digest
from ..tasks.tree import Entry, Tree, file_entry, on_disk, relocated, write

INTERPRETER = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
PROGRAMS = ("python", "python3", "pip", "pip3", "pytest")
"""What each session has on its PATH, whatever is on ours."""

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def site_of(environment: Path) -> Path:
    version = f"python{sysconfig.get_python_version()}{'t' * ('t' in getattr(sys, 'abiflags', ''))}"
    return environment / ("Lib" if os.name == "nt" else f"lib/{version}") / "site-packages"


def scripts_of(environment: Path) -> Path:
    return environment / _SCRIPTS


@cache
def host_sites() -> tuple[Path, ...]:
    """Where our own interpreter's packages are. Tasks without requirements may import those, read-only."""
    user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    spec = util.find_spec("pytest")
    runner = [str(Path(spec.origin).parents[1])] if spec and spec.origin else []
    return tuple(
        dict.fromkeys(Path(p).resolve() for p in (*user, *site.getsitepackages(), *runner) if os.path.isdir(p))
    )


@cache
def bundled_pip() -> tuple[Path, ...]:
    """pip can run from its wheel, which serves environments that were made without it."""
    folders = (Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled"), Path("/usr/share/python-wheels"))
    return tuple(wheel for folder in folders for wheel in folder.glob("pip-*.whl"))[:1]


def requirement_name(text: str) -> str | None:
    """None for a path or a URL, which pip also takes."""
    from packaging.requirements import InvalidRequirement, Requirement
    from packaging.utils import canonicalize_name

    try:
        return canonicalize_name(Requirement(text).name)
    except InvalidRequirement:
        return None


def identify(requirements: Sequence[str]) -> str:
    """Names the interpreter and the version of each package that a session with these requirements can import."""
    sites = [site_of(shared_environment(requirements))] if requirements else host_sites()
    return digest([INTERPRETER, sys.version, [sorted(os.listdir(site)) for site in sites]])


def shared_environment(requirements: Sequence[str]) -> Path:
    """A virtual environment with these packages and pytest, built once with the user's pip settings."""

    def build(folder: Path) -> None:
        write_layer(layer(), folder)
        own = "pytest" in map(requirement_name, requirements)
        wanted = [*requirements, *([] if own else [f"pytest<={metadata.version('pytest')}"])]
        python = str(scripts_of(folder) / "python")
        run_tool([python, "-I", "-m", "pip", "install", "--quiet", "--no-input", "--", *wanted], cwd=folder)

    return cached_folder("environments", digest([INTERPRETER, sys.version, sorted(requirements)]), build)


@lru_cache(maxsize=64)
def layer(environments: tuple[Path, ...] = (), sites: tuple[Path, ...] = ()) -> Tree:
    """A virtual environment that sees the packages of others but installs only into itself.

    Written by hand because `venv` takes forty times as long, and there is one for every session.
    """
    lines = [f"import site; site.addsitedir({str(site_of(other))!a})" for other in environments]
    # Plain lines do not run the .pth files in those folders, which is how editable installs would get in.
    has_pip = any((each / "pip").is_dir() for each in sites)  # Any import that misses would read the wheel's index.
    lines += map(str, sites if has_pip else (*sites, *bundled_pip()))
    paths = {f"{site_of(Path()).as_posix()}/zz-layers.pth": file_entry("\n".join(lines) + "\n")}
    launcher = file_entry('#!/bin/sh\nname=${0##*/}\nexec "${0%/*}/python" -P -m "${name%3}" "$@"\n', 0o755)
    programs = {
        "pyvenv.cfg": file_entry(f"home = {os.path.dirname(INTERPRETER)}\ninclude-system-site-packages = false\n"),
        **dict.fromkeys(("bin/python", "bin/python3"), Entry("link", os.fsencode(INTERPRETER))),
        **dict.fromkeys(("bin/pip", "bin/pip3", "bin/pytest"), launcher),
    }
    return paths if os.name == "nt" else paths | programs


def moved_files(environment: Path, moved: Sequence[tuple[str, str]]) -> Tree:
    """An environment's scripts and editable installs that name a moved path, as they should read now."""
    files = {}
    for folder, pattern in ((scripts_of(environment), "*"), (site_of(environment), "*.*")):
        if folder.resolve() != environment.resolve() / folder.relative_to(environment):
            continue
        for path in folder.glob(pattern):
            entry = on_disk(str(path), path.lstat())
            if entry and entry.kind == "file" and (changed := relocated(entry, moved)) is not entry:
                files[path.relative_to(environment).as_posix()] = changed
    return files


def write_layer(files: Tree, folder: Path) -> None:
    write(files, folder)
    if os.name == "nt":
        import venv

        venv.create(folder)
