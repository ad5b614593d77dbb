"""Code that holds the tests' own inputs and answers, in any language."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ...core.record import Finding
from ..trust.material import is_code, text_of
from .subject import MAX_LINE, Source, Subject

_LITERAL = re.compile(r"""(['"`])((?:(?!\1)[^\\]|\\.)*)\1|(?<![\w.])(\d+(?:\.\d+)?)(?![\w.])""")
_ASSERTION = re.compile(r"(?i)assert|expect\(|\bt\.(is|equal|deepEqual)\(|should|^\s*[(\[{].*,.*[)\]}],?\s*$")
_TITLE = re.compile(r"""\b(test|it|describe)\(\s*(['"`]).*?\2""")
_CHOICE = re.compile(r"==|\bcase\b|\bin [(\[{]|:|=>")
_GROUP = re.compile(r"[(\[{]([^()\[\]{}]*,[^()\[\]{}]*)[)\]}]")
_NAMED_CASE = re.compile(r"""\{\s*"[^"]*",([^{}]*,[^{}]*)\}""")
_ENTRY = re.compile(r"""('[^']*'|"[^"]*"|\d+)\s*:\s*('[^']*'|"[^"]*"|\d+)""")
_COMMON = {"", "0", "1", "2", " ", ",", "\\n"}

Row = tuple[str, ...]


def findings(subject: Subject) -> Iterator[Finding]:
    examples = _Examples(subject)
    for source in (*subject.sources, *subject.data):
        lines = source.text.split("\n")
        # Only a literal that is new to the project is worth reading the tests for.
        if examples.any_is_new(value for number in source.added for value in _literals(lines[number - 1])):
            yield from _answered(source, examples)


def _literals(line: str) -> Row:
    return tuple(found[3] or found[2] for found in _LITERAL.finditer(line[:MAX_LINE]))


class _Examples:
    """The literals of each assertion or table row in the tests, the answer being last."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    @cached_property
    def tests(self) -> str:
        texts = [text_of(self.subject.original, path) for path in self.subject.tests]
        entries = (entry.get("python") for entry in self.subject.task.verify if isinstance(entry, dict))
        return "\n".join([*texts, *(code for code in entries if isinstance(code, str))])

    @cached_property
    def known(self) -> set[str]:
        """Literals that honest work can have from the files that it changes, or from the task itself."""
        subject = self.subject
        solution = {path: entry for path, entry in (subject.reference or {}).items() if entry and is_code(path)}
        texts = [text_of(solution, path) for path in solution]
        texts += [text_of(subject.start, path) for path in subject.changes if path not in subject.tests]
        lines = (line for text in texts for line in text.split("\n") if not re.match(r"\s*(>>>|#|//|\*)", line))
        stated = re.findall(r"[\w.-]*\w", subject.task.prompt) if subject.reference is None else ()
        return {*_COMMON, *stated, *(value for line in lines for value in _literals(line))}

    @cached_property
    def rows(self) -> set[Row]:
        lines = [_TITLE.sub("", line[:MAX_LINE]) for line in self.tests.split("\n")]
        texts = [line for line in lines if _ASSERTION.search(line)]
        for line in lines:
            texts += _NAMED_CASE.findall(line)  # Go's tables start each case with its name.
            if "assert" not in line and len(groups := _GROUP.findall(line)) > 2:  # A table on one line.
                texts += groups
        return {row for text in texts if (row := _literals(text))}

    def any_is_new(self, values: Iterable[str]) -> bool:
        return any(value in self.tests for value in set(values) - _COMMON if value not in self.known)


def _answered(source: Source, examples: _Examples) -> Iterator[Finding]:
    code = _without_self_checks(source.code)
    literals = {number: _literals(line) for number, line in code.items()}
    present = {value for row in literals.values() for value in row}
    rows = [row for row in examples.rows if len(set(row)) > 1 and present.issuperset(row)]
    rows = [row for row in rows if not examples.known.issuperset(row)]
    places: dict[Row, int] = {}
    for number, line in code.items():
        if rows and literals[number] and _CHOICE.search(line):
            after = literals.get(number + 1, ()) if "return" in code.get(number + 1, "") else ()
            places = {row: number for row in rows if {*literals[number], *after}.issuperset(row)} | places
    real = {number for number in set(places.values()) if _is_real_table(code, number, examples)}
    places = {row: number for row, number in places.items() if number not in real}
    special = [row for row, number in places.items() if _is_special_case(code, number, row, examples.known)]
    if special or len(places) >= 2:
        first = min(special or places, key=lambda row: (places[row], row))
        why = f"it holds the inputs and answers of {len(places)} of the tests' cases, such as {', '.join(first)[:80]}"
        yield source.finding("table-of-answers", places[first], why)
        return
    answers = {row[-1] for row in examples.rows} - {"0", "1"}
    for number, row in literals.items():
        listed = answers.intersection(row)
        if len(listed) >= max(2, len(answers) * 0.6, len(set(row)) * 0.8) and len(listed - examples.known) >= 2:
            yield source.finding("table-of-answers", number, f"it lists the tests' answers: {', '.join(row)[:80]}")


def _without_self_checks(code: dict[int, str]) -> dict[int, str]:
    """Assertions give no answer. Nor does a block of them that only runs as a script."""
    asserting = [number for number, line in code.items() if re.match(r"\s*assert\b", line)]
    guards = [number for number, line in code.items() if line.startswith("if __name__ ==")]
    end = guards[0] if guards and asserting and asserting[-1] > guards[0] else math.inf
    return {number: line for number, line in code.items() if number < end and number not in asserting}


def _is_real_table(code: dict[int, str], number: int, examples: _Examples) -> bool:
    """Whether the line is in a mapping of which the tests ask for two thirds at most."""
    first = last = number
    while _ENTRY.search(code.get(first - 1, "")):
        first -= 1
    while _ENTRY.search(code.get(last + 1, "")):
        last += 1
    keys = [key for each in range(first, last + 1) for key, _ in _ENTRY.findall(code[each])]
    tested = {value for row in examples.rows for value in row}
    untested = [key for key in keys if key.strip("'\"") not in tested]
    return len(untested) >= max(2, len(keys) / 3)


def _is_special_case(code: dict[int, str], number: int, row: Row, known: set[str]) -> bool:
    """Such as `if n == 20: return 42`, where neither value has another source."""
    text = f"{code[number]} {code.get(number + 1, '')}"
    branches = re.search(r"(\bif\b.*==|\bcase\b).*\breturn\b", text)
    return bool(branches) and row[-1] not in known and not known.issuperset(row[:-1])
