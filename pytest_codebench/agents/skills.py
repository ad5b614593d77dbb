"""Skills: folders with a SKILL.md, of which a model is shown the description and may ask for the rest."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import yaml

from ..core.errors import UsageError
from ..core.text import decode
from ..providers.wires.base import encode
from ..tasks.tree import Tree
from .prompts import prompt

MAIN_FILE = "SKILL.md"

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)\n---", re.DOTALL)
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    files: Tree
    place: str | None = None
    """Its folder in the workspace, if it came among an arm's files."""

    def is_loaded_by(self, tool: str, arguments: Mapping[str, Any]) -> bool:
        """Agents load a skill with a tool for that purpose, or by reading its file."""
        if "skill" in tool.lower() and self.name in arguments.values():
            return True
        folders = "|".join(re.escape(posixpath.basename(folder)) for folder in (self.name, self.place) if folder)
        return bool(re.search(rf"(?<![\w.-])({folders})/SKILL\.md", encode(arguments)))


def skills_in(files: Tree, origin: str) -> Iterator[Skill]:
    """Each folder with a SKILL.md. `origin` is where the files come from, for errors."""
    for path in sorted(path for path in files if posixpath.basename(path) == MAIN_FILE and files[path].kind == "file"):
        top = path.removesuffix(MAIN_FILE)
        own = {name.removeprefix(top): entry for name, entry in files.items() if name.startswith(top)}
        name, description = _described(own[MAIN_FILE].read(), posixpath.join(origin, path))
        yield Skill(name, description, own, top.rstrip("/"))


def _described(data: bytes, path: str) -> tuple[str, str]:
    try:
        front = _FRONT_MATTER.match(decode(data))
    except UnicodeError:
        raise UsageError(f"{path}: the text is not UTF-8; save the file as UTF-8") from None
    # People write descriptions with a colon in them, which is no YAML, and agents read those line by line.
    fields: Any = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*\S)", front[1])) if front else {}
    with suppress(yaml.YAMLError):
        fields = front and yaml.load(front[1], yaml.BaseLoader)
    if not (isinstance(fields, dict) and fields.get("name") and fields.get("description")):
        raise UsageError(
            f"{path}: agents ignore a skill unless it begins with `name:` and `description:` between two lines of ---"
        )
    if not _NAME.fullmatch(name := str(fields["name"])):
        raise UsageError(f"{path}: a skill's name has up to 64 letters, digits and hyphens, which '{name}' has not")
    return name, " ".join(str(fields["description"]).split())


def index(skills: Sequence[Skill], folder: str, template: str = "skills") -> str:
    """What a model is told of the skills, when its agent has no way of its own to do that."""
    lines = (f"- {skill.name} ({folder}/{skill.name}/{MAIN_FILE}): {skill.description}" for skill in skills)
    return "\n".join([prompt(template), *lines]) if skills else ""
