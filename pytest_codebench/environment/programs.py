"""Asking which programs and packages there are, where a task's commands will run."""

import operator
import re
from collections.abc import Callable

from ..core.errors import TrialError
from ..core.text import digest
from .workspace import Workspace

_COMPARE: dict[str, Callable[[tuple[int, ...], tuple[int, ...]], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_VERSION_ARGUMENT = {"go": "version", "java": "-version"}
_TOOLCHAINS = "node --version; go version; rustc --version; cc --version; java -version; ruby --version"
_PYTHON_PACKAGES = (
    "import pathlib, sys; print([sorted(p.name for p in pathlib.Path(f).glob('*-info')) for f in sys.path])"
)
_PACKAGES = 'python3 -c "$0"; cat node_modules/.package-lock.json node_modules/.pnpm/lock.yaml'


def require(wanted: str, workspace: Workspace) -> str:
    """The version of a program such as `git` or `node>=22.5`. Raises TrialError if it is missing or too old."""
    program = re.split(r"[\s,<>=]", wanted)[0]
    done = workspace.run([program, _VERSION_ARGUMENT.get(program, "--version")])
    if done.code in (126, 127):
        raise TrialError("runner", f"this task needs {wanted}, which is not installed or not on PATH")
    found = re.search(r"\d+(\.\d+)+", done.output) or re.search(r"\d+", done.output)
    for sign, text in re.findall(r"([<>=]+)\s*([\d.]+)", wanted):
        bound = _numbers(text)
        if not found or not _COMPARE[sign]((*_numbers(found[0]), 0, 0)[: len(bound)], bound):
            raise TrialError("runner", f"this task needs {wanted}, but found {found[0] if found else 'no version'}")
    return found[0] if found else ""


def toolchain_versions(workspace: Workspace) -> str:
    """Names the compilers and runtimes that an install may build for."""
    return digest(re.findall(r"\d+\.\d+[\d.]*", workspace.run(_TOOLCHAINS).output))


def package_versions(workspace: Workspace) -> str:
    """Names the versions that pip, npm and pnpm have resolved."""
    return digest(workspace.run(["sh", "-c", _PACKAGES, _PYTHON_PACKAGES]).stdout)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
