"""An agent's command, and the few files of the user's that it takes to start it."""

import re
import shlex
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..core import machine
from ..core.config import AgentSettings
from ..core.errors import TrialError, UsageError
from ..environment.workspace import Workspace
from ..sandbox import pythons
from ..sandbox.visibility import program_paths, real
from ..tasks import tree as trees

_INTERPRETER = re.compile(r"(python|pypy|node|ruby|perl|bash|dash|sh|zsh|deno|bun|php|uv)[\d.]*(\.exe)?")
_TAKES_VALUE = ("-W", "-X", "-o", "--with", "--python")
_SCRIPT = re.compile(r"[^\s{}]+\.(py|[cm]?[jt]s|rb|pl|sh|php)")
# A folder with just bin/ and lib/ could as well be a project or a suite.
_INSTALLATION_MARKS = ("pyvenv.cfg", "../pyvenv.cfg", "conda-meta", "lib/python3*", "lib/node_modules")


class CommandLine:
    def __init__(self, settings: AgentSettings, default: str = "") -> None:
        self.name, self.folder = settings.name, settings.directory.absolute()
        command = settings.argument or settings.command or default
        try:
            self.words = shlex.split(command) if isinstance(command, str) else list(command)
        except ValueError as error:
            raise UsageError(f"cannot split the command of agent '{self.name}': {error}") from None
        if not self.words or not self.words[0] or "\0" in "".join(self.words):
            kind = "acp" if settings.agent == "acp" else "command"
            raise UsageError(f"agent '{self.name}' has no usable command; write --agent='{kind}:PROGRAM ARGUMENTS'")
        program_is_a_path = "/" in self.words[0] and "{" not in self.words[0]
        self._named = [0, *self._script()] if program_is_a_path else self._script()
        self._files = {at: path for at in self._named if (path := self._file(self.words[at]))}

    @property
    def read_paths(self) -> tuple[Path, ...]:
        """The program with its installation, and an interpreter's script alone."""
        return (*self._files.values(), *self.installations)

    @cached_property
    def installations(self) -> tuple[Path, ...]:
        found = shutil.which(self.words[0]) if "/" not in self.words[0] else self._files.get(0)
        programs = [Path(found), *_interpreters(Path(found))] if found else []
        paths = (path for each in programs for path in program_paths(each, [self.folder, machine.home()]))
        others = (path for path in paths if path not in self._files.values())
        return tuple(path for path in others if not path.is_dir() or _is_installation(path))

    def check(self) -> None:
        """A relative path may yet be a workspace's, so only a trial can tell that it is missing."""
        program, hint = self.words[0], "If the task or its image provides it, set the option in_sandbox = true."
        if not re.search(r"[/{]", program) and program not in pythons.PROGRAMS and not shutil.which(program):
            raise UsageError(f"agent '{self.name}' needs {program}, which is not installed or not on PATH. {hint}")
        if missing := [word for word in self._missing() if word.startswith(("/", "~"))]:
            raise UsageError(f"agent '{self.name}' needs {missing[0]}, which does not exist. {hint}")
        if 0 in self._files and not shutil.which(self._files[0]):
            raise UsageError(f"{self._files[0]} is not executable; chmod +x it, or name its interpreter before it")

    def argv(self, workspace: Workspace) -> list[str]:
        def in_workspace(word: str) -> bool:
            return not word.startswith(("/", "~")) and trees.exists(workspace.start, word)

        if missing := [word for word in self._missing() if not word.startswith("/") and not in_workspace(word)]:
            raise TrialError("runner", f"agent '{self.name}' needs {missing[0]}: not in the workspace or {self.folder}")
        return [word if in_workspace(word) else str(self._files.get(at, word)) for at, word in enumerate(self.words)]

    def _script(self) -> list[int]:
        words = self.words if _INTERPRETER.fullmatch(Path(self.words[0]).name) else []
        plain = (at for at in range(1, len(words)) if not words[at].startswith("-") and words[at] != "run")
        return [at for at in plain if words[at - 1] not in _TAKES_VALUE][:1]

    def _file(self, word: str) -> Path | None:
        with suppress(OSError, RuntimeError):  # Code after -c is too long for a name, and ~ may be nobody's.
            if (path := self.folder / Path(word).expanduser()).is_file():
                return real(path.parent) / path.name
        return None

    def _missing(self) -> list[str]:
        absent = (at for at in self._named if at not in self._files)
        return [self.words[at] for at in absent if not at or _SCRIPT.fullmatch(self.words[at])]


def _interpreters(program: Path) -> list[Path]:
    """pipx and uv keep a tool's Python apart from the tool."""
    named = None
    with suppress(OSError), program.open("rb") as file:
        named = re.match(rb"#! ?(/[!-~]+)", file.read(1024))
    candidates = [Path(named[1].decode()), real(program).with_name("python")] if named else []
    return [path for path in candidates if path.is_file()]


def _is_installation(folder: Path) -> bool:
    return folder.name == "node_modules" or any(any(folder.glob(mark)) for mark in _INSTALLATION_MARKS)
