"""What Harbor's and Terminal-Bench 1's folders have in common."""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import tree as trees
from ...compose import Table, image_of, read_compose
from ...ignoring import ignoring
from ...model import Dockerfile
from ...reading import Row, read_text
from ...suite import LoadedTask
from ..rows import make_task

TESTS = ".codebench-tests"
"""Sources can only be laid in the workspace, so the tests pass through it on their way."""
FOLDERS = ("/logs/agent", "/logs/artifacts", "/logs/verifier")
TURNS = 200
"""These harnesses limit only the time."""
STORAGE_MB = 10_240

Keys = dict[str, Any]

_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)*", re.IGNORECASE)
_IGNORE = ".harborignore"


class Unrunnable(Exception):
    """Its message is the task's `problem`."""


def unrunnable(file: Path, row: Row, keys: Keys, problem: str) -> LoadedTask:
    return make_task(file, row, {**keys, "prompt": "-", "verify": "unchecked"}, problem)


def existing(path: Path, top: Path) -> Path:
    if not path.is_file():
        raise Unrunnable(f"it has no {path.relative_to(top).as_posix()}")
    return path


def without_canary(text: str) -> str:
    return _CANARY.sub("", text).strip()


def tags(said: dict[str, Any]) -> list[Any]:
    labels = (said.get(key) or [] for key in ("category", "difficulty", "tags"))
    return [tag for label in labels for tag in (label if isinstance(label, list) else [label])]


def scripts(folder: Path, main: str, to: str) -> list[Keys]:
    """A folder of scripts. No shell runs one with the mark or line ends that Windows gives it."""
    if not folder.is_dir():
        return []
    sources: list[Keys] = [{"path": folder, "to": to}]
    if (folder / main).is_file() and not re.match(rb"#[^\r\n\0]*\n", (folder / main).read_bytes()):
        sources.append({"files": {f"{to}/{main}": read_text(folder / main)}})
    files = trees.scan(folder)
    is_ignored = ignoring(files, _IGNORE)
    if ignored := [path for path in files if path.rpartition("/")[2] == _IGNORE or is_ignored(path)]:
        sources.append({"files": {f"{to}/{path}": None for path in sorted(ignored)}})
    return sources


def dotenv(folder: Path) -> dict[str, str]:
    """Compose takes defaults from this file."""
    lines = (
        re.findall(r"(?m)^(?:export )?(\w+)=(.*)", read_text(folder / ".env")) if (folder / ".env").is_file() else []
    )
    return {name: value.strip().strip("'\"") for name, value in lines}


def checked_compose(file: Path, variables: dict[str, str], top: Path) -> tuple[Table, dict[str, Any]]:
    """The project, and the image of each service. Raises FileError."""
    project = read_compose(file, variables)
    return project, {name: image_of(service, file, top) for name, service in project["services"].items()}


def health_of(image: str | Dockerfile) -> str | None:
    """The command of a Dockerfile's HEALTHCHECK, for which compose would wait."""
    if isinstance(image, str):
        return None
    text = image.dockerfile.read_text(encoding="utf-8", errors="replace").replace("\\\n", " ")
    last_stage = re.split(r"(?im)^\s*FROM\s", text)[-1]
    found = re.findall(r"(?im)^\s*HEALTHCHECK\s+(?:--\S+\s+)*(?:CMD\s+(.*)|NONE)", last_stage)
    command = found[-1].strip() if found else ""
    with suppress(ValueError, TypeError):
        command = shlex.join(json.loads(command)) if command.startswith("[") else command
    return command or None
