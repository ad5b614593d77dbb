"""What a project's tox configuration gives its test environments."""

import configparser
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .base import Revision, table

_CONDITION = re.compile(r"([\w!{},.-]+(?:, [\w!{},.-]+)*):\s+(.*)")
_OUR_PYTHON = f"py{sys.version_info.major}{sys.version_info.minor}"


@dataclass(frozen=True)
class Tox:
    deps: list[str]
    extras: list[str]
    groups: list[str]
    env: dict[str, str]


def read(revision: Revision) -> Tox:
    settings = _settings(revision)

    def lines(*keys: str) -> list[str]:
        return [line for key in keys for line in _lines(settings.get(key, ""))]

    def names(key: str) -> list[str]:
        return re.findall(r"[\w.-]+", " ".join(lines(key)))

    pairs = (re.fullmatch(r"([A-Za-z_]\w*)\s*=\s*(.*)", line) for line in lines("setenv", "set_env"))
    return Tox(lines("deps"), names("extras"), names("dependency_groups"), {pair[1]: pair[2] for pair in pairs if pair})


def _settings(revision: Revision) -> dict[str, Any]:
    ini = configparser.RawConfigParser(strict=False)
    with suppress(configparser.Error):
        ini.read_string(revision.text("tox.ini") or revision.text("setup.cfg"))
        return dict(ini.items("testenv"))
    toml = revision.toml("tox.toml") or table(revision.toml("pyproject.toml"), "tool", "tox")
    return table(toml, "env_run_base")


def _lines(value: Any) -> Iterator[str]:
    """Without those that hold a substitution which only a run of tox could fill."""
    if isinstance(value, dict):
        value = [f"{name}={text}" for name, text in value.items() if isinstance(text, str)]
    for written in value if isinstance(value, list) else str(value).splitlines():
        line = _for_us(re.split(r"(?:^|\s)#", str(written))[0].strip())
        line = re.sub(r"\{(toxinidir|tox_root)\}", ".", line).replace("{/}", "/").replace("{:}", ":")
        line = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", line)
        if line and "{" not in line:
            yield line


def _for_us(line: str) -> str:
    """Of a matrix such as `django52: Django<6`, only the name counts: the commit's date chooses the version."""
    if not (conditional := _CONDITION.fullmatch(line)):
        return line
    factors, rest = re.findall(r"!?[\w.]+", conditional[1]), conditional[2]
    if _OUR_PYTHON in factors or all(each.startswith("!") and each != f"!{_OUR_PYTHON}" for each in factors):
        return rest
    versioned = re.fullmatch(r"([\w.-]+)\s*[<>=~]=?\s*\d.*", rest)
    in_matrix = all(re.fullmatch(r"(?!py(py)?\d)[a-z]+[\d.]+", each) for each in factors)
    return versioned[1] if versioned and in_matrix else ""
