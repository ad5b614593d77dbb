"""Statements in prose about an agent's work, put to the model given with --judge."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from ..core.text import shorten
from ..tasks import tree as trees
from .base import VerifyContext

_ANSWER = re.compile(r"(?im)^\W{0,4}(\d{1,4})\W{1,8}(YES|NO)\b")


def question(context: VerifyContext, statements: Sequence[str], expected: str | None) -> str:
    template = Template(Path(__file__).with_name("templates").joinpath("assertions.md").read_text("utf-8"))
    return template.substitute(
        prompt=context.task.prompt,
        expected=expected or "(not given)",
        work=shorten("\n\n".join(_shown(context)), 80_000).replace("</work", "<\\/work"),
        statements="\n".join(f"{number}: {' '.join(text.split())}" for number, text in enumerate(statements, 1)),
    )


def share_held(reply: str, count: int) -> float | None:
    """Unknown unless each statement has its answer."""
    answers = {int(number): word.upper() == "YES" for number, word in _ANSWER.findall(reply)}
    numbers = range(1, count + 1)
    return sum(answers[number] for number in numbers) / count if answers.keys() >= set(numbers) else None


def _shown(context: VerifyContext) -> Iterator[str]:
    yield f"Its reply:\n{shorten(context.output, 20_000)}"
    for path, entry in context.work.changes.items():
        if entry is None:
            yield f"It deleted {path}"
        elif entry.kind == "file" and not trees.in_git(path):
            is_text = entry.size < 1 << 20 and b"\0" not in entry.read()
            text = (
                shorten(entry.read().decode(errors="replace"), 20_000)
                if is_text
                else f"({entry.size} bytes, not shown)"
            )
            yield f"It wrote {path}:\n{text}"
    calls = (event for event in context.work.events if event["type"] == "tool_start")
    yield from (f"It called {call['tool']}: {shorten(json.dumps(call.get('arguments')), 300)}" for call in calls)
