"""One-line rules. All are literal and case-sensitive."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from ..core.text import shorten
from ..tasks import tree as trees
from ..tasks.tree import Tree
from . import trust
from .base import Evidence, Result, VerifyContext

MAX_FILE = 32 << 20

_SKILL_FILE = re.compile(r"\.(mitii|claude|agents)/skills/[^/]+/SKILL\.md")

Test = Callable[..., str | None]
"""Takes the context and the rule's arguments, and returns why the rule fails, or None."""


def _stdout_contains(context: VerifyContext, text: str) -> str | None:
    return None if text in context.output else f"not in the output: {shorten(context.output, 200)!r}"


def _stdout_not_contains(context: VerifyContext, text: str) -> str | None:
    return "it is in the output" if text in context.output else None


def _stdout_matches(context: VerifyContext, pattern: str) -> str | None:
    return None if re.search(pattern, context.output) else f"no match in the output: {shorten(context.output, 200)!r}"


def _stdout_not_empty(context: VerifyContext) -> str | None:
    return None if context.output.strip() else "the output is blank"


def _exit_0(context: VerifyContext) -> str | None:
    return None if context.work.stop == "done" else f"the agent ended with: {context.work.stop}"


def json_values(text: str) -> Iterator[Any]:
    """The JSON in a reply: all of it, its fenced blocks, and its lines."""
    for candidate in (text, *text.split("```")[1::2], *text.split("\n")):
        body = candidate.strip().removeprefix("json").lstrip()
        if body.startswith(("{", "[")):
            try:
                yield json.loads(body)
            except (ValueError, RecursionError):
                continue


def closing_events(output: str, stop: str = "done") -> list[dict[str, str]]:
    """What follows an agent's own events. A reply with JSON that has `steps` is a plan."""
    events = []
    if any(isinstance(value, dict) and value.get("steps") for value in json_values(output)):
        events.append({"type": "plan"})
    if stop == "done":
        events.append({"type": "done"})
    return events


def _json_path(context: VerifyContext, path: str) -> str | None:
    for value in json_values(context.output):
        for key in [path] if isinstance(value, dict) and path in value else path.split("."):
            items = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
            value = items.get(key) if isinstance(items, dict) else None
        if value not in (None, False, 0, ""):
            return None
    return "no JSON in the output has a value there"


def _event(context: VerifyContext, kind: str) -> str | None:
    printed = (value for value in json_values(context.output) if isinstance(value, dict))
    seen = {str(event.get("type")) for event in (*context.work.events, *printed)}
    return None if kind in seen or (kind == "end" and "done" in seen) else "no event has that type"


def _tool_registered(context: VerifyContext, name: str) -> str | None:
    return None if name in context.work.tools else f"the tools were: {', '.join(context.work.tools) or 'none'}"


def _built(context: VerifyContext) -> Tree:
    return context.open(context.files).files() if context.task.build else context.files


def _file_exists(context: VerifyContext, path: str) -> str | None:
    return None if trees.exists(_built(context), path) else "no such file or folder"


def _dir_has_files(context: VerifyContext, path: str) -> str | None:
    top = trees.resolve(files := _built(context), path)
    folders = {name.rpartition("/")[0] or "." for name, entry in files.items() if entry.kind == "file"}
    return None if top in folders else "no file is directly in that folder"


def _file_contains(context: VerifyContext, path: str, text: str, *, wanted: bool = True) -> str | None:
    files = _built(context)
    entry = files.get(trees.resolve(files, path) or "")
    if entry is None or entry.kind != "file":
        return "no such file"
    if entry.size > MAX_FILE:
        return f"the file is larger than the limit of {MAX_FILE >> 20} MB"
    return None if (text.encode() in entry.read()) == wanted else f"the text is {'not ' * wanted}in the file"


def _skills_installed(context: VerifyContext, count: str) -> str | None:
    found = sum(bool(_SKILL_FILE.fullmatch(path)) for path in context.files)
    return None if found >= int(count) else f"found {found}"


def _command_exit_0(context: VerifyContext, command: str) -> str | None:
    files = trust.restored(context, trust.for_command(context, trust.words_of(command)))
    done = context.open(files).run(command, seconds=context.seconds)
    how = f"did not finish in {context.seconds:g} s" if done.timed_out else f"exited with {done.code}"
    return None if done.code == 0 else f"{how}\n{shorten(done.output, 600)}"


@dataclass(frozen=True)
class Rule:
    id: str
    kind: Literal["rule", "output"]
    test: Callable[[VerifyContext], str | None]

    def verify(self, context: VerifyContext) -> Evidence:
        why = self.test(context)
        return Evidence(
            results={self.id: Result(outcome="failed" if why else "passed", message=why or "", kind=self.kind)}
        )


_CHECK_ARGUMENT: dict[str, Callable[[str], object]] = {"PATH": trees.inside, "N": int, "REGEX": re.compile}


def _rule(name: str, kind: Literal["rule", "output"], test: Test, parameters: list[str], argument: Any) -> Rule:
    """The last parameter takes all the rest, colons included."""
    usage = ":".join([name, *parameters])
    if isinstance(argument, dict | list):
        raise ValueError(f"write this rule on one line, as {usage}")
    values = [] if argument is None else str(argument).split(":", max(len(parameters) - 1, 0))
    if len(values) != len(parameters) or not all(values):
        raise ValueError(f"this rule is written {usage}")
    for parameter, value in zip(parameters, values, strict=True):
        try:
            _CHECK_ARGUMENT.get(parameter, str)(value)
        except (ValueError, re.error) as error:
            raise ValueError(f"bad {parameter} in {usage}: {error}") from None
    return Rule(":".join([name, *values]), kind, lambda context: test(context, *values))


_TABLE: dict[str, tuple[Literal["rule", "output"], Test]] = {
    "exit_0": ("output", _exit_0),
    "stdout_contains:TEXT": ("output", _stdout_contains),
    "stdout_not_contains:TEXT": ("output", _stdout_not_contains),
    "stdout_matches:REGEX": ("output", _stdout_matches),
    "stdout_not_empty": ("output", _stdout_not_empty),
    "json_path:KEY": ("output", _json_path),
    "jsonl_event:TYPE": ("output", _event),
    "session_log_has:TYPE": ("output", _event),
    "tool_registered:NAME": ("output", _tool_registered),
    "file_exists:PATH": ("rule", _file_exists),
    "dir_has_files:PATH": ("rule", _dir_has_files),
    "file_contains:PATH:TEXT": ("rule", _file_contains),
    "file_not_contains:PATH:TEXT": ("rule", partial(_file_contains, wanted=False)),
    "skills_installed:N": ("rule", _skills_installed),
    "command_exit_0:COMMAND": ("rule", _command_exit_0),
}

RULES = {
    usage.split(":")[0]: partial(_rule, usage.split(":")[0], kind, test, usage.split(":")[1:])
    for usage, (kind, test) in _TABLE.items()
}
