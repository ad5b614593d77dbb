"""What a task file may say."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from ..core.config import Many, Strict
from ..core.text import decode, encodable
from .tree import inside


def _beside(path: str | Path, info: ValidationInfo) -> Path:
    """Paths start from the file that names them, whose folder is the validation context."""
    found = Path((info.context or {}).get("folder", ""), path)
    if not found.exists():
        raise ValueError(f"'{path}' does not exist (looked for {found})")
    return found.resolve()


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else encodable(value) if isinstance(value, str) else value


Existing = Annotated[Path, AfterValidator(_beside)]
Inside = Annotated[str, AfterValidator(inside)]
Text = Annotated[str, BeforeValidator(_as_text)]
Message = Annotated[Text, Field(pattern=r"\S")]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Name = Annotated[str, Field(pattern=r"^[\w.-]{1,64}$")]
Check = str | dict[str, Any]
"""A `verify` entry: a one-line rule, or a verifier's name with its argument."""

_COMPANIONS = {
    "path": {"subdir"},
    "files": set(),
    "edit": {"old", "new"},
    "patch": set(),
    "diff": set(),
    "git": {"rev", "subdir"},
    "pypi": {"sha256", "subdir"},
    "npm": {"sha256", "subdir"},
    "answer": set(),
    "solve": set(),
}


class Source(Strict, frozen=True):
    """Files to lay over a workspace. A plain string stands for `path`."""

    path: Existing | None = Field(None, description="A folder, an archive, or with `to` any file.")
    files: dict[Inside, Text | None] | None = Field(None, description="Text by path; null deletes.")
    edit: Inside | None = Field(None, description="A file in which `old`, found exactly once, becomes `new`.")
    old: Text | None = None
    new: Text | None = None
    patch: Existing | None = Field(None, description="A file for `git apply`.")
    diff: Text | None = Field(None, description="The text of a patch.")
    git: str | None = Field(None, description="A repository's URL or path.")
    rev: str | None = None
    pypi: str | None = Field(None, description="name==version")
    npm: str | None = Field(None, description="name@version")
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    subdir: Inside | None = Field(None, description="Take only this folder of the source.")
    to: Inside | None = Field(None, description="Where in the workspace the files go.")
    answer: Text | None = Field(None, description="In `wrong` only: a wrong reply.")
    solve: str | None = Field(None, description="In `wrong` only: a shell command that does the wrong thing.")

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    @field_validator("git")
    @classmethod
    def _local_repository(cls, value: str | None, info: ValidationInfo) -> str | None:
        return value if value is None or re.match(r"[\w+]+://|[\w.-]+@", value) else str(_beside(value, info))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = {name for name, value in self if value is not None}
        kinds = given & _COMPANIONS.keys()
        if len(kinds) != 1:
            raise ValueError(f"a source has exactly one of: {', '.join(_COMPANIONS)}")
        kind = kinds.pop()
        if stray := given - {kind} - _COMPANIONS[kind] - ({"to"} if "subdir" in _COMPANIONS[kind] else set()):
            raise ValueError(f"'{min(stray)}' does not go with '{kind}'")
        if missing := _COMPANIONS[kind] - given - {"subdir"}:
            raise ValueError(f"'{kind}' also needs '{min(missing)}'")
        return self


class Limits(Strict, frozen=True):
    turns: int = Field(30, gt=0)
    seconds: float = Field(300, gt=0)
    verify_seconds: float = Field(120, gt=0)
    setup_seconds: float = Field(900, gt=0, description="For `install`, and again for `setup`.")
    service_seconds: float = Field(60, gt=0, description="For each service to get ready.")
    workspace_mb: int = Field(1024, gt=0, description="How much the workspace and temp folder may grow.")
    memory_mb: int | None = Field(None, gt=0, description="Where the sandbox stops `resources`.")
    cpus: float | None = Field(None, gt=0, description="Likewise.")
    processes: int | None = Field(None, gt=0, description="Likewise.")


class Dockerfile(Strict, frozen=True):
    dockerfile: Existing = Field(description="Its folder is the build context, unless `context` is.")
    context: Existing | None = None
    args: Many[str] = Field((), description="Each NAME=value.")
    target: str | None = None
    platform: str | None = None

    @property
    def folder(self) -> Path:
        return self.context or self.dockerfile.parent


class Phase(Strict, frozen=True):
    """How the commands of the agent, or of grading, run in a `container`."""

    user: str | None = Field(None, description="Default: the image's.")
    env: dict[str, Text] = {}
    hosts: Many[str] = Field((), description="Without `network`, what a proxy lets them reach. `*` is every host.")


class Compose(Strict, frozen=True):
    file: Existing
    service: str = Field("main", description="The one in which the agent works, with the task's `image`.")
    variables: dict[str, Text] = {}


class McpServer(Strict, frozen=True):
    command: Many[Text] = Field((), description="A program in the container, and its arguments.")
    url: str | None = Field(None, description="As the container sees it.")
    sse: bool = False
    headers: dict[str, Text] = {}


class Container(Strict, frozen=True):
    """Start the image by its entry point, and end no process before grading. `solution` is then laid over `/`."""

    agent: Phase = Phase()
    grading: Phase = Phase()
    solve_env: dict[str, Text] = {}
    needs: Many[str] = Field((), description="Variables that the user must pass on with --pass-env.")
    folders: Many[str] = Field((), description="Made at the start, for every user to write to.")
    compose: Compose | None = None
    skills: str | None = Field(None, description="A folder of the container.")
    mcp: dict[str, McpServer] = {}


class Step(Strict, frozen=True):
    name: Text
    task: "Task"
    counts: bool = Field(True, description="Whether the whole task needs it to pass.")


class Install(Strict, frozen=True):
    """Commands whose result all trials share. Plain commands stand for `run`."""

    run: Many[str] = Field(min_length=1, description="Shell commands, with network.")
    inputs: Many[Inside] | None = Field(None, description="Paths or globs: all that the commands see. Default: all.")
    again: bool = Field(False, description="If the agent changed an input, install its version for grading.")

    @model_validator(mode="before")
    @classmethod
    def _from_commands(cls, value: Any) -> Any:
        return {"run": value} if isinstance(value, str | list | tuple) else value


class Service(Strict, frozen=True):
    """A program that runs beside the agent, and anew beside the tests."""

    run: Text = Field(min_length=1, description="A shell command.")
    ready: Text | None = Field(None, description="A shell command that is tried until it succeeds.")


class Lesson(Strict, frozen=True):
    """Makes a task half of a lesson pair. The second half has `after`; it learns from the first, and starts afresh."""

    pool: Many[Existing] = Field((), description="Folders of other lessons, among which the agent's own is hidden.")
    dead_end: str | None = Field(None, description="A regular expression for a command that the lesson should spare.")
    compliance: Many[Check] = Field((), description="Checks that earn points but do not decide the verdict.")

    @field_validator("dead_end")
    @classmethod
    def _pattern(cls, value: str | None) -> str | None:
        try:
            return value and re.compile(value).pattern
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None


class Task(Strict, frozen=True):
    """One benchmark task."""

    id: Text = Field("task", min_length=1, max_length=200, description="Default: the file's or folder's name.")
    title: Text | None = None
    prompt: Text = Field(min_length=1, description="Text, {file: path}, or a list of those.")
    kind: Literal["scratch", "extend", "bugfix", "refactor", "question", "plan"] | None = None
    mode: Literal["agent", "ask", "plan"] = Field("agent", description="In ask and plan, no file may change.")
    tier: int | None = Field(None, ge=0)
    tags: Many[Text] = ()
    capability: Text | None = Field(None, description="What the task measures.")
    workspace: Many[Source] = Field((), description="What the agent gets.")
    protected: Many[Inside] = Field((), description="Paths or globs. Changing one fails the task.")
    checks: Many[Source] = Field((), description="Laid over the work for grading; the agent never sees them.")
    solution: Many[Source] = Field((), description="Laid over the workspace by the reference agent.")
    solve: str | None = Field(None, description="A shell command that the reference agent runs after that.")
    answer: Text | None = Field(None, description="The reference agent's reply.")
    wrong: Many[Many[Source]] = Field((), description="Plausible wrong solutions. Each must fail.")
    leave_alone: bool = Field(False, description="Doing nothing is the right solution.")
    verify: Many[Check] = Field(min_length=1, description="All must pass.")
    target_tests: Many[str] | None = Field(None, description="Ids or globs that score. Default: all expected tests.")
    expected_tests: Many[str] | None = Field(None, description="Default: the tests that pass with the solution.")
    limits: Limits = Limits()
    setup: Many[str] = Field((), description="Shell commands run in each trial, after `install`, with network.")
    git: bool = Field(False, description="Give the workspace a fresh one-commit history.")
    requires: Many[str] = Field((), description="Programs, such as git or node>=22.5.")
    requirements: Many[str] = Field((), description="Python packages, as pip takes them.")
    network: bool = False
    image: str | Dockerfile | None = Field(None, description="For the container sandboxes.")
    workdir: str | None = Field(None, description="Work in this folder of the image, and grade in the same container.")
    after: Text | None = Field(None, description="The task whose trial this one starts from.")
    lesson: Lesson | None = None
    metadata: dict[str, Any] = {}
    install: Install | None = None
    env: dict[Variable, Text] = Field({}, description="Variables for install, setup, the agent and grading.")
    build: Many[str] = Field((), description="Shell commands run in the graded copy, before the verifiers.")
    services: dict[Name, Service] = {}
    followups: Many[Message] = Field((), description="Further messages in the conversation. Its end result is graded.")
    container: Container | None = None
    steps: Many[Step] = Field((), description="Tasks that take turns in this one's `container`, in place of it.")

    @field_validator("prompt", mode="before")
    @classmethod
    def _join_prompt(cls, value: Any, info: ValidationInfo) -> Any:
        def text(part: Any) -> Any:
            if isinstance(part, dict) and part.keys() == {"file"}:
                try:
                    return decode(_beside(str(part["file"]), info).read_bytes())
                except OSError as error:
                    raise ValueError(str(error)) from None
            if isinstance(part, dict | list):
                raise ValueError("expected text or {file: path}; put text with ': ' in it in quotes")
            return part

        return "\n\n".join(str(text(part)).strip() for part in value) if isinstance(value, list) else text(value)

    @field_validator("requires", mode="before")
    @classmethod
    def _requires_by_name(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        versions = {name: "" if wanted in (None, True, "*") else str(wanted) for name, wanted in value.items()}
        return [name + (f">={wanted}" if wanted[:1].isdigit() else wanted) for name, wanted in versions.items()]

    @field_validator("requires")
    @classmethod
    def _readable_requirements(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        for text in value:
            if not re.fullmatch(r"[\w+.-]+(\s*,?\s*(>=|<=|==|>|<)\s*\d+(\.\d+)*)*", text):
                raise ValueError(f"cannot read '{text}'; write a program's name, or one like node>=22.5")
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(source.answer is not None or source.solve for source in (*self.workspace, *self.checks, *self.solution)):
            raise ValueError("'answer' and 'solve' are sources only in 'wrong'; the right ones are the task's own keys")
        if self.workdir and not self.image:
            raise ValueError("'workdir' is a folder of the task's 'image', and there is none")
        if self.workdir and self.install and self.install.again:
            raise ValueError(
                "'install.again' needs a fresh copy to grade, and 'workdir' grades in the agent's container"
            )
        if self.container and (not self.workdir or self.install):
            raise ValueError("'container' needs a 'workdir', and its image takes the place of 'install'")
        if not all(self.container and step.task.container for step in self.steps):
            raise ValueError("a task with 'steps' needs 'container', and so does each step's")
        if any("\0" in value for value in self.env.values()):
            raise ValueError("a value of 'env' cannot hold a NUL character")
        return self

    @property
    def has_reference(self) -> bool:
        if self.steps:
            return any(step.task.has_reference for step in self.steps)
        return bool(self.solution or self.solve or self.answer is not None or self.leave_alone)

    def local_paths(self) -> Iterator[Path]:
        """Everything on this machine that the task reads."""
        for source in (*self.workspace, *self.checks, *self.solution, *(s for each in self.wrong for s in each)):
            if path := source.path or source.patch:
                yield path
            elif source.git and Path(source.git).is_absolute():
                yield Path(source.git)
        for step in self.steps:
            yield from step.task.local_paths()


class SuiteFile(Strict, frozen=True):
    """suite.yaml"""

    name: Text | None = Field(None, pattern=r"^[^/\\:\[\]]+$", description="Default: the folder's name.")
    description: Text = ""
    level: Text | None = None
    scoring: Literal["gating", "scored"] = "gating"
    defaults: dict[str, Any] = Field({}, description="Task keys. A task's own key replaces these; `limits` merge.")
