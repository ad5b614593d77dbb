"""`describe`: scores for an open answer. It returns no results, so it can neither pass a task nor fail one."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Annotated, Any

from pydantic import Field, ValidationError

from ..core.config import Many, Strict, explain
from ..core.errors import TrialError
from ..core.text import shorten
from ..tasks import tree as trees
from ..tasks.reading import read_rows
from ..tasks.suite import validated
from . import assertions
from .base import Evidence, VerifyContext

MAX_ANSWER = 100_000
MAX_FILE = 1 << 20
SECTION_WORDS = 8

_SYMBOL = re.compile(r"`([A-Za-z_]\w*(?:(?:\.|::)\w+)*)(?:\(\))?`")
_SCORE = re.compile(r"score\W{0,6}(10|\d(?:\.\d+)?)(?!\d)", re.IGNORECASE)

Term = Annotated[str, Field(min_length=1)]


class Description(Strict, frozen=True):
    rubric: Many[Many[Term]] = ()
    """What a good answer mentions. An entry may be a list of alternatives."""
    sections: Many[Term] = ()
    patch: Many[Term] = ()
    """The paths that the work is meant to change."""
    build: str | None = None
    assertions: Many[Term] = ()
    """Statements for the judge, whose score is then the share that hold."""
    expected: str | None = None


class Review(Strict, frozen=True):
    task: str
    score: float = Field(ge=0, le=1)
    quote: str = ""
    """Words from the answer, to tell several agents' answers to one task apart."""


class DescriptiveVerifier:
    def __init__(self, argument: Any = None) -> None:
        try:
            self.wanted = Description.model_validate({} if argument is None else argument)
        except ValidationError as error:
            raise ValueError(explain(error, Description)[1]) from None
        file = Path(os.environ.get("CODEBENCH_REVIEWS", ""))
        self.reviews = [validated(Review, row, file) for row in read_rows(file)] if file.name else []

    def verify(self, context: VerifyContext) -> Evidence:
        answer, wanted, log = _own_words(context), self.wanted, list[str]()
        named = _named(answer, context)
        invented = sorted(name for name, exists in named.items() if not exists)
        scores = {
            "grounding": None if wanted.assertions else _share(named.values()) or 0.0,
            "rubric": _share(any(_mentions(answer, term) for term in entry) for entry in wanted.rubric),
            "completeness": _share(_filled_sections(answer, wanted.sections)),
            "patch": self._patch(context),
            "build": self._build(context, log),
            "judge": self._judged(context, invented, log),
            "review": self._reviewed(context),
        }
        log += [f"Named but not in the workspace: {', '.join(invented)}"] if invented and not wanted.assertions else []
        known = {name: round(score, 3) for name, score in scores.items() if score is not None}
        return Evidence(descriptive=known, log="\n".join(log))

    def _patch(self, context: VerifyContext) -> float | None:
        inside = (trees.matches(path, self.wanted.patch) for path in context.work.changes)
        return (_share(inside) or 0.0) if self.wanted.patch else None

    def _build(self, context: VerifyContext, log: list[str]) -> float | None:
        if not self.wanted.build or (self.wanted.patch and not context.work.changes):
            return None  # That untouched code builds says nothing of the work.
        done = context.open(context.files).run(self.wanted.build, seconds=context.seconds)
        log.append(f"$ {self.wanted.build}\n{shorten(done.output, 4000)}")
        return float(done.code == 0)

    def _judged(self, context: VerifyContext, invented: list[str], log: list[str]) -> float | None:
        statements = self.wanted.assertions
        if not context.judge or not (statements or context.output.strip()):
            return None
        question = (
            assertions.question(context, statements, self.wanted.expected)
            if statements
            else self._question(context, invented)
        )
        try:
            reply = context.judge(question)
        except TrialError as error:  # The score is then unknown; the verdict never depended on it.
            log.append(f"The model judge gave no score: {error}")
            return None
        log.append(f"Model-judged: {shorten(reply, 2000 + 300 * len(statements))}")
        if statements:
            return assertions.share_held(reply, len(statements))
        return float(found[-1]) / 10 if (found := _SCORE.findall(reply)) else None

    def _question(self, context: VerifyContext, invented: list[str]) -> str:
        return Template(Path(__file__).with_name("templates").joinpath("judge.md").read_text("utf-8")).substitute(
            prompt=context.task.prompt,
            rubric="; ".join(" or ".join(entry) for entry in self.wanted.rubric) or "(not given)",
            invented=", ".join(invented[:50]) or "(none)",
            answer=shorten(context.output, 20_000).replace("</answer", "<\\/answer"),
        )

    def _reviewed(self, context: VerifyContext) -> float | None:
        said = " ".join(context.output.split())
        own = (each for each in self.reviews if each.task == context.task.id)
        return _share(each.score for each in own if " ".join(each.quote.split()) in said)


def _share(values: Iterable[float]) -> float | None:
    return sum(listed) / len(listed) if (listed := list(values)) else None


def _own_words(context: VerifyContext) -> str:
    """The answer without the lines that repeat the prompt, which earn nothing."""
    asked = {line.strip() for line in context.task.prompt.splitlines() if len(line.split()) > 3}
    return "\n".join(line for line in context.output[:MAX_ANSWER].splitlines() if line.strip() not in asked)


def _mentions(text: str, term: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.IGNORECASE))


def _named(answer: str, context: VerifyContext) -> dict[str, bool]:
    """Whether each file that the answer names exists, and each symbol that it puts in backticks."""
    files = {**context.original, **context.files}
    suffixes = {Path(path).suffix for path in files} - {""}
    endings = {"/".join(parts[at:]) for parts in (path.split("/") for path in files) for at in range(len(parts))}
    tokens = (token.rstrip(".").removeprefix("./") for token in re.findall(r"[\w./-]+", re.sub(r"://\S+", "", answer)))
    named = {token: token in endings for token in tokens if Path(token).suffix in suffixes}
    if symbols := set(_SYMBOL.findall(answer)) - named.keys():
        words = set(re.findall(r"\w+", " ".join(files)))
        for entry in files.values():
            if entry.kind == "file" and entry.size <= MAX_FILE:
                words.update(re.findall(r"\w+", entry.read().decode(errors="replace")))
        named |= {symbol: words.issuperset(re.findall(r"\w+", symbol)) for symbol in symbols}
    return named


def _filled_sections(answer: str, sections: tuple[str, ...]) -> list[bool]:
    """Whether each section starts a line and has some words before the next one does."""
    names = "|".join(map(re.escape, sorted(sections, key=len, reverse=True)))
    parts = re.split(rf"(?im)^[#*_\d.) -]{{0,12}}({names})(?![^\W_])", answer)[1:]
    bodies = zip(parts[::2], parts[1::2], strict=True)
    filled = {name.lower() for name, body in bodies if len(body.split()) >= SECTION_WORDS}
    return [name.lower() in filled for name in sections]
