"""The built-in loop's six tools. All go through the workspace, so none can leave it."""

import inspect
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from ..core.clock import Clock
from ..core.errors import Cancelled, TrialError, WorkspaceError, WorkspaceTooLarge
from ..core.machine import machine_fault
from ..core.text import encodable, map_strings, shorten
from ..environment.workspace import Workspace
from ..providers.wires.base import Call
from ..tasks.tree import CACHES, Tree
from .base import Tool

LONGEST_RESULT = 24_000
MOST_FILES = 400
_LONGEST_COMMAND = 100_000
"""Bytes. Linux takes 128 KB in one argument."""
_NOISE = CACHES | {".git", "node_modules", ".venv"}
_LINE_END = re.compile(rb"\r?\n")
_TOOLS = {
    "read_file": "Read a text file, or `limit` lines of it from line `offset`.",
    "write_file": "Create or replace a file, with its folders.",
    "edit_file": "Replace old_string, which must occur exactly once unless replace_all is set.",
    "list_files": "List the files below a folder.",
    "search": "Find the lines that match a regular expression.",
    "bash": "Run a command in a new shell in the project folder. `timeout` is in seconds, 120 by default.",
}
_READ_ONLY = ("read_file", "list_files", "search")


@dataclass(frozen=True)
class Toolbox:
    workspace: Workspace
    clock: Clock
    after_edit: Callable[[str], str] = lambda path: ""
    """Text to add to the result of an edit of this file."""

    def tools(self, mode: str) -> list[Tool]:
        return [self._tool(name) for name in (_TOOLS if mode == "agent" else _READ_ONLY)]

    def _tool(self, name: str) -> Tool:
        method = getattr(self, name)
        return Tool(name, _TOOLS[name], _schema(name), lambda given: method(**_checked(name, given)))

    def read_file(self, path: str, offset: int = 1, limit: int = 0) -> str:
        data = self.workspace.read_bytes(path)
        if b"\0" in data[:8000]:
            return f"{path} is a binary file of {len(data)} bytes."
        lines, first = data.splitlines(keepends=True), max(offset, 1) - 1
        text = b"".join(lines[first : first + limit if limit > 0 else None]).decode(errors="replace")
        if len(text) <= LONGEST_RESULT:
            return text or f"(nothing: the file has {len(lines)} lines)"
        shown = text[: LONGEST_RESULT - 100].rpartition("\n")[0] or text[: LONGEST_RESULT - 100]
        following = first + shown.count("\n") + 2
        return f"{shown}\n[The file has {len(lines)} lines. Read on with offset={following}.]"

    def write_file(self, path: str, content: str) -> str:
        self.workspace.write(path, encodable(content))
        return f"Wrote {path}.{self.after_edit(path)}"

    def edit_file(self, path: str, old_string: str, new_string: str, replace_all: bool = False) -> str:
        data = self.workspace.read_bytes(path)  # As bytes, so that the rest keeps its encoding and line ends.
        old, new = encodable(old_string).encode(), encodable(new_string).encode()
        pattern = re.compile(rb"\r?\n".join(map(re.escape, _LINE_END.split(old))))
        if not (count := len(pattern.findall(data)) if old else 0):
            raise WorkspaceError(f"old_string does not occur in {path}; read the file and copy the text exactly")
        if count > 1 and not replace_all:
            raise WorkspaceError(f"old_string occurs {count} times in {path}; include more of the text around it")

        def replacement(found: re.Match[bytes]) -> bytes:
            """With the line ends of the place where it goes."""
            end = _LINE_END.search(data, found.start()) or _LINE_END.search(data)
            return end[0].join(_LINE_END.split(new)) if end and b"\r\n" in data else new

        self.workspace.write(path, pattern.sub(replacement, data))
        return f"Edited {path}.{self.after_edit(path)}"

    def list_files(self, path: str = ".") -> str:
        top = self.workspace.relative(path)
        if not self.workspace.exists(top):
            return f"{path} does not exist"
        names = visible(self.workspace.files(top), top)
        if len(names) > MOST_FILES:
            shallow = sorted(sorted(names, key=lambda name: name.count("/"))[:MOST_FILES])
            names = [*shallow, f"[{len(names) - MOST_FILES} more; list a folder to see them]"]
        return "\n".join(names) or "(no files)"

    def search(self, pattern: str, path: str = ".") -> str:
        """By grep, in the sandbox: a runaway pattern in our own process would hold up every trial."""
        where, skipped = f"./{self.workspace.relative(path)}", [f"--exclude-dir={name}" for name in sorted(_NOISE)]
        # Not every grep has Perl's syntax, and what is no pattern at all is taken literally.
        for flags in (["-IP", *skipped], ["-IE", *skipped], ["-IF", *skipped], ["-E"]):
            argv = ["grep", "-rnHs", *flags, "-e", pattern, where]
            done = self.workspace.run(argv, seconds=min(30, self.clock.remaining))
            if done.stdout or done.code != 2:
                break
        lines = sorted(done.stdout.split("\n")[:-1], key=lambda line: line.partition(":")[0])
        found = "\n".join(line.removeprefix("./").removeprefix("./")[:300] for line in lines)
        if done.timed_out:
            return f"{found}\n[The search took too long.]"
        return found or done.stderr or ("(no matches)" if self.workspace.exists(path) else f"{path} does not exist")

    def bash(self, command: str, timeout: int = 120) -> str:
        seconds = min(timeout if timeout > 0 else 120, self.clock.remaining)
        if len(command.encode()) > _LONGEST_COMMAND:
            script = f"{self.workspace.session.temp}/command.sh"
            self.workspace.run(["sh", "-c", 'cat > "$0"', script], stdin=command)
            command = f". {shlex.quote(script)}"
        done = self.workspace.run(command, seconds=seconds)
        end = f"ended after {seconds:.0f} s" if done.timed_out else f"exit code {done.code}"
        return f"{shorten(done.output, LONGEST_RESULT - 200).rstrip()}\n[{end}]".lstrip("\n")


def visible(files: Tree, top: str = ".") -> list[str]:
    """The paths worth a model's attention."""
    names = (name for name in files if _NOISE.isdisjoint(name.removeprefix(f"{top}/").split("/")))
    return sorted(f"{name}/" if files[name].kind == "dir" else name for name in names)


@cache
def _parameters(tool: str) -> type[BaseModel]:
    _, *parameters = inspect.signature(getattr(Toolbox, tool)).parameters.values()
    fields: Any = {each.name: (each.annotation, ... if each.default is each.empty else None) for each in parameters}
    return create_model(tool, **fields)


@cache
def _schema(tool: str) -> dict[str, Any]:
    """Without titles and defaults, which would cost tokens in every request."""
    schema = _parameters(tool).model_json_schema()
    properties = {name: {"type": described["type"]} for name, described in schema["properties"].items()}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _checked(tool: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Small models put every value in quotes, which pydantic undoes."""
    given = map_strings({"path": given.get("file_path"), **given}, encodable)
    try:
        checked = _parameters(tool).model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        wanted = f"must be of type {_schema(tool)['properties'][name]['type']}"
        raise WorkspaceError(f"the parameter '{name}' {'is missing' if given.get(name) is None else wanted}") from None
    for name in ("command", "pattern"):
        if "\0" in getattr(checked, name, ""):
            raise WorkspaceError(f"the parameter '{name}' cannot hold a NUL character")
    return checked.model_dump(exclude_unset=True)


def run_call(tools: Mapping[str, Tool], call: Call) -> str:
    """The text for the model. It is shortened here, once, because the history may never change."""
    if call.name not in tools:
        return f"Error: there is no tool '{call.name}'. The tools are: {', '.join(tools)}."
    if call.problem:
        return f"Error: {call.problem}"
    try:
        text = str(tools[call.name].call(call.arguments))
    except (Cancelled, TrialError, WorkspaceTooLarge):
        raise
    except Exception as error:  # Arguments that break a tool are the model's doing, so it must not void the trial.
        if fault := machine_fault(error):
            raise fault from None
        text = f"Error: {error}" if isinstance(error, WorkspaceError) else f"Error: {type(error).__name__}: {error}"
    return shorten(text, LONGEST_RESULT) or "(no output)"
