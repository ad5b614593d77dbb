"""Which host paths and variables a confined command gets: the toolchains, and nothing of the user's."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ..core import machine
from ..core.text import without_login
from ..tasks.shipped import SHIPPED

_SYSTEM = """/usr /bin /sbin /lib* /opt /nix/store /gnu/store /snap /sys/devices/system/cpu /sys/fs/cgroup"""
# /etc is listed piece by piece: it also holds keys, and root owns them even without its capabilities.
_ETC = """alternatives ca-certificates* chromium* crypto-policies debian_version fonts gai.conf group host.conf hosts
java* ld.so* ld-musl* localtime locale* magic* maven mime.types nsswitch.conf os-release passwd perl pki/ca-trust
pki/tls/certs protocols python* resolv.conf services ssl/cert.pem ssl/certs ssl/openssl.cnf terminfo timezone"""
_INSTALLATION = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")

_TOOL_HOMES = {"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv", "JAVA_HOME": None, "GOROOT": None}
_PASSED = ("PYENV_VERSION", "RUSTUP_TOOLCHAIN", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_CERTIFICATES = """SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
PIP_CERT"""
_INSTALLER_PREFIXES = ("PIP_", "UV_", "NPM_CONFIG_", "HF_HUB_", "GOPROXY", "CARGO_NET_")
_INSTALLER_FILES = {
    "PIP_CONFIG_FILE": ("~/.config/pip/pip.conf", "~/.pip/pip.conf", "/etc/pip.conf"),
    "NPM_CONFIG_USERCONFIG": ("~/.npmrc",),
}


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def search_path() -> list[str]:
    """The user's PATH, without relative entries: those would find an agent's own programs."""
    return list(filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep)))


@cache
def system_paths() -> tuple[Path, ...]:
    patterns = (*_SYSTEM.split(), *(f"/etc/{name}" for name in _ETC.split()))
    return tuple(Path(path) for pattern in patterns for path in sorted(glob.glob(pattern)) if os.path.exists(path))


def installation(program: Path, private: Iterable[Path]) -> list[Path]:
    """What a program in this folder needs to run. Never the whole of a folder that is, or holds, a private one."""
    folder, private = real(program), [*private, machine.home() / ".local"]

    def shareable(path: Path) -> bool:
        return not any(real(each).is_relative_to(path) for each in private)

    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    top = folder.parent
    if folder.name == "shims" or (folder.name == "bin" and any((top / name).exists() for name in _INSTALLATION[1:])):
        if shareable(top):
            return [top]
        # In a project, lib/ is more likely its source than a toolchain's.
        if (top / "pyvenv.cfg").exists() or top.name == ".local":
            return [top / name for name in _INSTALLATION if (top / name).exists()]
    return [folder] if shareable(folder) else []


def _link_chain(path: Path) -> Iterator[Path]:
    for _ in range(10):
        if not path.is_symlink():
            return
        path = real(path.parent) / os.readlink(path)
        yield path


def program_paths(program: Path, private: Iterable[Path]) -> list[Path]:
    """A program, and the installations that its links lead through."""
    private = list(private)
    return [found for step in (program, *_link_chain(program)) for found in (step, *installation(step.parent, private))]


@cache
def _toolchains(path: tuple[Path, ...], private: tuple[Path, ...], homes: tuple[str, ...]) -> tuple[Path, ...]:
    found = [*map(Path, homes), Path(sys.base_prefix), *installation(Path(sys.executable).parent, private)]
    system = {real(each) for each in system_paths()}
    for folder in filter(os.path.isdir, path):
        found += (shown := installation(folder, private))
        if shown and system.isdisjoint((real(folder), *real(folder).parents)):
            found.append(folder)
            links = [Path(each.path) for each in os.scandir(folder) if each.is_symlink()]
            targets = {step.parent for link in links for step in _link_chain(link)}
            found += [each for target in targets for each in installation(target, private)]
    return tuple(dict.fromkeys(each for each in found if each.exists()))


def toolchains(private: Iterable[Path]) -> tuple[Path, ...]:
    """The system, and the installations on PATH, also those under the home or project folder."""
    path = tuple(map(Path, search_path()))
    return system_paths() + _toolchains(path, (machine.home(), *private), tuple(_tool_homes().values()))


def shipped_copies(roots: tuple[Path, ...]) -> tuple[Path, ...]:
    """Our own suites hold their solutions, in every environment that we are installed in."""
    tops = {real(root) for root in roots if root.parts[1:2] not in (("etc",), ("sys",))}
    return (SHIPPED, *(copy for top in sorted(tops) for copy in _copies_in(top)))


@cache
def _copies_in(top: Path) -> list[Path]:
    below = "lib*/python*/*-packages/pytest_codebench/benchmark_tasks"
    patterns = (below, f"*/{below}", f"versions/*/{below}", f"envs/*/{below}", below.partition("/")[2])
    return [top / name for each in patterns for name in glob.glob(each, root_dir=top, include_hidden=True)]


def _tool_homes() -> dict[str, str]:
    homes = {
        name: os.environ.get(name) or (usual and os.path.expanduser(f"~/{usual}"))
        for name, usual in _TOOL_HOMES.items()
    }
    return {name: home for name, home in homes.items() if home and os.path.isdir(home)}


def tool_variables() -> dict[str, str]:
    return _tool_homes() | {name: os.environ[name] for name in _PASSED if name in os.environ}


def network_variables(*, installing: bool) -> dict[str, str]:
    """What it takes to get out of this machine. Only `setup` gets installer settings, which can hold logins."""
    found = {}
    for name, value in os.environ.items():
        for_installers = name.upper().startswith(_INSTALLER_PREFIXES)
        general = name in _CERTIFICATES.split() or name.upper() in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
        harmless = general or name.upper() in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "NPM_CONFIG_REGISTRY")
        if (installing and (general or for_installers)) or (harmless and value == without_login(value)):
            found[name] = value
    for name, usual in _INSTALLER_FILES.items() if installing else ():
        if file := next(filter(os.path.isfile, map(os.path.expanduser, usual)), None):
            found.setdefault(name, file)
    return found


def named_paths(variables: dict[str, str]) -> list[Path]:
    """The files and folders that such variables point at."""
    words = (word.removeprefix("file://") for value in variables.values() for word in value.split())
    return [Path(word) for word in words if os.path.isabs(word) and os.path.exists(word)]


def layers(readable: Iterable[Path], hidden: Iterable[Path]) -> list[tuple[Path, bool]]:
    """The real paths at which visibility changes, outermost first, each with whether it is shown."""
    marks = dict.fromkeys((real(path) for path in hidden if os.path.lexists(path)), False)
    marks |= dict.fromkeys(map(real, readable), True)
    changes = []
    for path in sorted(marks, key=lambda each: len(each.parts)):
        around = next((marks[parent] for parent in path.parents if parent in marks), False)
        if marks[path] != around:
            changes.append((path, marks[path]))
    return changes
