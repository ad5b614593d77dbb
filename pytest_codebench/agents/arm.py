"""An arm: what an agent is given besides its task, so that a run can show whether that helps."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..core.config import AgentSettings, explain
from ..core.errors import TrialError, UsageError
from ..core.text import decode, digest
from ..environment.workspace import Workspace
from ..tasks import tree as trees
from ..tasks.model import Source
from ..tasks.reading import read_text
from ..tasks.sources import overlay
from ..tasks.tree import Changes, Entry, Tree
from .mcp_config import Server, read_servers
from .skills import MAIN_FILE, Skill, skills_in

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "QWEN.md")

_HIDE_FROM_GIT = """
mkdir -p .git/info
for path; do
    printf '/%s\\n' "$path" >> .git/info/exclude
    git --literal-pathspecs ls-files -z -- "$path" | git update-index -z --skip-worktree --stdin
done
"""


@dataclass(frozen=True)
class Arm:
    instructions: str = ""
    files: Changes = field(default_factory=dict)
    edits: tuple[Source, ...] = ()
    """The sources among `files` that change what a task's workspace has."""
    skills: tuple[Skill, ...] = ()
    mcp: tuple[Path, ...] = ()
    """Files that describe MCP servers."""
    servers: tuple[str, ...] = ()
    of_the_task: Mapping[str, Server] = field(default_factory=dict)
    """Further MCP servers, which the task's container offers."""

    @property
    def given(self) -> tuple[str, ...]:
        return (*(f"skill:{skill.name}" for skill in self.skills), *(f"mcp:{name}" for name in self.servers))

    @property
    def content(self) -> list[Any]:
        """For a hash. Empty if it gives nothing but MCP servers."""
        files = {path: entry and entry.digest() for path, entry in self.files.items()}
        skills = [{path: entry.digest() for path, entry in skill.files.items()} for skill in self.skills]
        patches = [source.patch.read_bytes() for source in self.edits if source.patch]
        return list(filter(None, (self.instructions, files, skills, patches)))

    def laid_over(self, start: Tree) -> Changes:
        return {**self.files, **overlay(self.edits, trees.merge(start, self.files))} if self.edits else self.files

    def told(self, workspace: Workspace, finds: Collection[str] = ()) -> str:
        """The instructions, and an instruction file among `files` unless the agent `finds` it by itself."""
        given = {path: entry for path in INSTRUCTION_FILES if (entry := self.files.get(path)) and entry.kind == "file"}
        if not given or not given.keys().isdisjoint(finds):
            return self.instructions
        path, entry = next(iter(given.items()))
        for own in (workspace.start[name] for name in finds if name in workspace.start):
            if own.read() == path.encode() or f"@{path}".encode() in own.read():  # A link to it, or an import.
                return self.instructions
        return f"{self.instructions}\n\n{decode(entry.read(), 'replace')}".strip()

    def unseen_skills(self, finds: Collection[str] = ()) -> list[Skill]:
        """Those that are not already in a folder of the workspace where the agent looks."""
        return [skill for skill in self.skills if posixpath.dirname(skill.place or "") not in finds]

    def hide_from_git(self, workspace: Workspace) -> None:
        """An agent that saw our files in `git status` might commit them, or restore one that we took away."""
        if self.files and ".git/HEAD" in workspace.start:
            workspace.run(["sh", "-c", _HIDE_FROM_GIT, "sh", *self.files])


@dataclass(frozen=True)
class Ablation:
    """A file or folder of the project that each agent runs without, and with."""

    path: str
    source: Path
    withheld: tuple[str, ...] = ()
    """Paths in that folder that the agent does not get."""

    @classmethod
    def of_skill(cls, folder: Path) -> "Ablation":
        """For its own evals, whose folder holds the answers."""
        return cls(f".agents/skills/{folder.name}", folder, ("evals", "evals.json"))

    @classmethod
    def of(cls, typed: str, folder: Path) -> "Ablation":
        source = folder / Path(typed).expanduser()
        try:
            path = trees.inside(source.relative_to(folder).as_posix())
        except ValueError:
            path = "."
        if path == ".":
            raise UsageError(f"--ablate takes a file or folder inside {folder}, which '{typed}' is not")
        if not source.exists():
            raise UsageError(f"--ablate: {source} does not exist")
        if source.name == MAIN_FILE and "/" in path:  # A skill is its whole folder.
            return cls(posixpath.dirname(path), source.parent)
        return cls(path, source)

    @property
    def is_mcp_config(self) -> bool:
        return bool(re.fullmatch(r"(.*[._-])?mcp([._-].*)?\.json", self.source.name))

    def files(self, variant: str | None) -> Changes:
        """The task's own version goes in both variants: a mined task has the one that its commit had."""
        if variant == "without":
            return {self.path: None}
        if self.source.is_file():
            mode = 0o755 if self.source.stat().st_mode & 0o100 else 0o644
            return {self.path: trees.file_entry(self.source.read_bytes(), mode)}
        withheld = Source(files={f"{self.path}/{path}": None for path in self.withheld})
        return {self.path: None, **trees.merge({}, _read([Source(path=self.source, to=self.path), withheld]))}


def load_arm(settings: AgentSettings, ablation: Ablation | None = None, variant: str | None = None) -> Arm:
    """Reads all its files now, so that editing one does not change a run midway. Raises UsageError."""
    sources = _sources(settings)
    edits = tuple(source for source in sources if source.edit or source.patch or source.diff is not None)
    files = _read([source for source in sources if source not in edits])
    mcp = [settings.directory / settings.mcp.expanduser()] if settings.mcp else []
    if ablation:
        files = {path: entry for path, entry in files.items() if not trees.under(path, ablation.path)}
        files |= ablation.files(variant)
        if ablation.is_mcp_config and variant != "without":
            mcp.append(ablation.source)
    skills = (*_named_skills(settings), *skills_in(trees.merge({}, files), ""))
    names = [skill.name for skill in skills]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"agent '{settings.name}' is given two skills named '{twice[0]}'")
    servers = tuple(dict.fromkeys(name for path in mcp for name in read_servers(path)))
    return Arm(_instructions(settings), files, edits, skills, tuple(mcp), servers)


def fingerprint(arm: Arm, settings: AgentSettings) -> str:
    """Empty for an agent that is given nothing. The file of --mcp, whose path is absolute, counts by its path."""
    configs = [read_text(path) for path in arm.mcp if not (path == settings.mcp and path.is_absolute())]
    content = [*arm.content, *configs]
    return digest(content) if content else ""


def _instructions(settings: AgentSettings) -> str:
    if settings.instructions is None or isinstance(settings.instructions, str):
        return (settings.instructions or "").strip()
    return read_text(settings.directory / Path(settings.instructions.file).expanduser()).strip()


def _sources(settings: AgentSettings) -> list[Source]:
    try:
        sources = [Source.model_validate(entry, context={"folder": settings.directory}) for entry in settings.files]
    except ValidationError as error:
        raise UsageError(f"the `files` of agent '{settings.name}': {explain(error, Source)[1]}") from None
    if any(source.answer is not None or source.solve for source in sources):
        raise UsageError(f"the `files` of agent '{settings.name}': 'answer' and 'solve' give no files")
    return sources


def _read(sources: Sequence[Source]) -> dict[str, Entry | None]:
    try:
        files = overlay(sources, {})
        return files | trees.in_memory(trees.merge({}, files))
    except (TrialError, OSError) as error:
        raise UsageError(f"cannot read the files to give the agent: {error}") from None


def _named_skills(settings: AgentSettings) -> Iterator[Skill]:
    for name in settings.skills:
        folder = settings.directory / Path(name).expanduser()
        folder = folder.parent if folder.name == MAIN_FILE else folder
        files = trees.merge({}, _read([Source(path=folder)])) if folder.is_dir() else {}
        if not (skills := list(skills_in(files, str(folder)))):
            raise UsageError(f"the `skills` of agent '{settings.name}': there is no {MAIN_FILE} in {folder}")
        yield from (replace(skill, place=None) for skill in skills)
