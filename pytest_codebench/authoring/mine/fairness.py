"""Whether a commit's words are enough to pass its tests unseen. In doubt, they are not."""

import re
from collections.abc import Iterator

from ...core.text import printable
from ..scan.files import language_of, role_of
from .change import Change
from .parts import code_lines

_TRAILER = re.compile(r"(?im)^([\w-]+-by|cc|change-id|\(cherry picked from commit)\b.*\n?")
_DIFF = re.compile(r"(?ms)^```(diff|patch).*?^```|^(diff --git|@@ -\d).*")
_REFERENCE = re.compile(r"(?m)https?://\S+|(?:#|\bgh-|\b[A-Z]+-)\d+|^\w+(?=(\(.*?\))?!?:)|@\w+")
_FILLER = """a add added adds address also an and are as at be bug bugs by case change changes close closes code
comments feedback fix fixed fixes for from improve in is issue issues it minor more new of on pr problem resolve
resolves review see small some test tests that the this to update updated use wip with"""
_CHECK = re.compile(r"assert|expect|should|raises|warns|\bt\.\w+\(")
_ORDERING = re.compile(r"(?i)\b(sort\w*|heap\w*|shuffle|difflib|nsmallest|nlargest)\b")
_NUMBER = re.compile(r"(?<![\w.])\d[\d_.]*\d\b")
_MOCKED = re.compile(r"""\b(?:patch|patch\.object|setattr|delattr|spyOn|stub|mock)\([^"'()]*["'][\w./]*?(\w+)["']""")
_CREDITS = re.compile(r"(?i)licen[cs]e|copying|authors|contributors")
_NOTES_LINES = 30


def without_code(message: str, solution: str) -> str:
    """Without its trailers, and without what it quotes of the solution."""
    text = _DIFF.sub("", _TRAILER.sub("", printable(message)))
    lines = (line.strip() for line in solution.splitlines())
    for line in sorted((each for each in lines if len(each) >= 15 and re.search(r"=|\w\(.+\)", each)), key=len)[::-1]:
        text = text.replace(line, "[...]")
    return text.strip()


def notes(change: Change) -> str:
    """What the commit adds to the changelog and the manual, which often says more than its message."""
    prose = (edit for edit in change.solution if language_of(edit.path) in ("Markdown", "reStructuredText", "Other"))
    prose = (edit for edit in prose if not _CREDITS.search(edit.path))
    added = (edit.added.strip("\n") for edit in prose if role_of(edit.path) == "docs" and b"\0" not in edit.new)
    return "\n\n".join(text for text in added if text.strip() and text.count("\n") < _NOTES_LINES)


def doubts(change: Change, description: str, stated: str) -> Iterator[str]:
    """Reasons to think that the tests ask for more than a prompt says. `stated` has its names and texts."""
    words = set(re.findall(r"[^\W\d]\w+|\d+", _REFERENCE.sub("", description).lower())) - set(_FILLER.split())
    solution = "\n".join(line for edit in change.source for line in code_lines(edit))
    tests = "\n".join(edit.added for edit in change.tests)
    if len(words) < 2:
        yield "the message does not say what is wanted"
    elif solution.count("\n") > 2 + len(words) or _cases(tests) > 1 + len(words) / 2:
        yield "the message is short for so much new behaviour"
    if any(_rewrites_expectations(edit.removed, edit.added) for edit in change.tests):
        yield "it changes what existing tests expect"
    if any(edit.new and not edit.parsed(b"") and not edit.path.endswith(".txt") for edit in change.tests):
        yield "the tests compare with stored data"
    if _ORDERING.search(solution) and not re.search(r"(?i)sort|order", description):
        yield "the tests may pin an order that the message does not give"
    unstated = set(_NUMBER.findall(solution)) & set(_NUMBER.findall(tests)) - set(_NUMBER.findall(description + stated))
    if unstated:
        yield f"the tests depend on the number {min(unstated)}, which the message does not give"
    known = _words(description + stated).union(*(_words(edit.old.decode(errors="replace")) for edit in change.source))
    if mocked := set(_MOCKED.findall(tests)) & _words(solution) - known:
        yield f"the tests replace {min(mocked)}, and the message does not say to use it"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _cases(tests: str) -> int:
    """The new lines that check something, or are a row of a table."""
    return sum(bool(_CHECK.search(line) or re.match(r"\s*[(\[{].*[)\]}],\s*$", line)) for line in tests.splitlines())


def _rewrites_expectations(removed: str, added: str) -> bool:
    """Whether a value has gone from the tests, and not merely moved."""
    values = re.findall(r"""(?<!\w)(?:"[^"\n]*"|'[^'\n]*'|\d[\d.]*|[Tt]rue|[Ff]alse)""", removed)
    return any(value.strip("\"'") not in added for value in values)
