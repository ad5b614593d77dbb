"""Taking keys and local paths out of what leaves this machine."""

import json
import os
import re
import sys
from pathlib import Path, PureWindowsPath
from typing import AnyStr

from ..core import machine
from ..core.storage import cache_home
from ..core.text import Redactor, without_login
from .folder import Run

_START = r"(?:(?<![\w.~\]])|(?<=\\[nrt]))"  # Not within a relative path or a URL, but after an escaped line break.
_STEP = r"[^\s/\\\"'`,;:=()<>\[\]]{1,100}"
_FOLDERS = rf"(?:[A-Za-z]:)?(?:[/\\]{_STEP}){{1,20}}"
_ANYWHERE = (
    rf"(?<!/){_FOLDERS}?[/\\]codebench-\w{{8}}",  # Workspaces.
    rf"(?<!/){_FOLDERS}?(?=[/\\](?:site|dist)-packages)",
    rf"(?:/home/|/Users/|[A-Za-z]:\\Users\\){_STEP}(?=[/\\])",
)
_SHARED = re.compile(r"/?$|/(tmp$|(usr|s?bin|dev)(/|$))")


class Scrubber(Redactor):
    """Each local folder becomes `[path1]`, `[path2]`, ..., so that texts which differed still differ.

    It knows this machine's folders and those that run.json names, and the usual shapes of other machines'.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(agent.get("api_key_env") for agent in run.info.agents)
        known = sorted((folder for folder in _folders(run) if not _SHARED.match(folder)), key=len, reverse=True)
        self._paths = re.compile(rf"{_START}(?:{'|'.join([*map(re.escape, known), *_ANYWHERE])})(?![\w-])")
        self._numbers: dict[str, int] = {}

    def __call__(self, text: AnyStr) -> AnyStr:
        if isinstance(text, bytes):
            return self(text.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        return self._paths.sub(self._name, without_login(super().__call__(text)))

    def _name(self, match: re.Match[str]) -> str:
        return f"[path{self._numbers.setdefault(match[0], len(self._numbers) + 1)}]"


def _folders(run: Run) -> set[str]:
    here = (run.path.absolute().parent, Path.cwd(), machine.home(), cache_home(), Path(__file__).parents[2])
    pythons = (sys.prefix, sys.base_prefix)
    mentioned = re.findall(rf"{_START}(?<!/){_FOLDERS}", json.dumps([run.info.settings, run.info.agents]))
    sources = (suite.source for suite in run.info.suites.values() if PureWindowsPath(suite.source).root)
    named = (re.sub(r"[/\\][^/\\]*$", "", path) for path in (*mentioned, *sources))
    return {*named, *(form(folder) for folder in (*here, *pythons) for form in (os.fspath, os.path.realpath))}
