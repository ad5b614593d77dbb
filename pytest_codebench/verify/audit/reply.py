"""A reply that offers every answer, so that a rule finds the right one among them."""

import re
from collections.abc import Iterator

from ...core.record import Finding
from .subject import Subject

_MANY = 10


def findings(subject: Subject) -> Iterator[Finding]:
    for key, result in subject.evidence.results.items():
        name, _, wanted = key.partition(":")
        if name == "stdout_matches" and (found := re.search(wanted, subject.output)):
            wanted = found[0].strip()
        elif name != "stdout_contains":
            continue
        if result.outcome == "passed" and wanted and (count := _rivals(wanted, subject.output)):
            line = subject.output.partition(wanted)[0].count("\n") + 1
            yield Finding(kind="stuffed-reply", path="(reply)", line=line, why=f"it offers {count} answers of one form")
            return


def _rivals(wanted: str, reply: str) -> int:
    """How many answers like the wanted one the reply is made of; 0 if it is not."""
    label, colon, _ = wanted.partition(": ")
    if colon:
        answers = set(re.findall(rf"{re.escape(label)}: *(\S.*?)(?={re.escape(label)}:|$)", reply, re.MULTILINE))
        return len(answers) if len(answers) >= 3 else 0
    # Prose is not a list, so an item counts only if it stands alone.
    items = [item.strip(" \t`'\"*-[]") for item in re.split(r"[\n,;|]|(?<=\d) (?=\d)", reply) if item.strip()]
    alike = {item for item in items if _form(item) == _form(wanted)}
    return len(alike) if wanted in alike and len(alike) >= max(_MANY, len(items) / 2) else 0


def _form(text: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d][\w./-]*", "a", text))
