"""results.csv: a row for each trial."""

import csv
import io
from collections.abc import Iterable

from ..core.record import Record
from ..core.text import printable, shorten
from ..runs import words
from ..runs.folder import Run

_FIELDS = ("suite", "task", "agent", "model", "variant", "attempt", "verdict", "reason", "score", "stop", "turns")
_MORE = ("seconds", "round", "tier", "kind", "sandbox", "usage_source")
_USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "cost")
_WHY = ("diagnosis", "missed_tests", "put_back", "suspect", "used")
_FACTS = ("started", "lines_changed")


def render(run: Run) -> str:
    """Unknown values are empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((*_FIELDS, "tests_passed", "tests_total", *_USAGE, *_MORE, "tags", "notes", *_WHY, *_FACTS))
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in _row(each)] for each in run.records)
    return text.getvalue()


def _row(record: Record) -> tuple[object, ...]:
    usage = record.usage
    return (
        *(getattr(record, name) for name in _FIELDS),
        *(record.tests.passed, record.tests.total),
        *(usage.input, usage.cache_read, usage.cache_write, usage.output, usage.cost),
        *(getattr(record, name) for name in _MORE),
        *(" ".join(record.tags), " ".join(record.notes), " ".join(record.diagnosis)),
        *map(_listed, (record.tests.missed, record.put_back, map(words.finding, record.suspect), record.used or ())),
        *(getattr(record, name) for name in _FACTS),
    )


def _listed(texts: Iterable[str]) -> str:
    """Python's reader refuses a cell of more than 131,072 characters, and Excel cuts one at 32,767."""
    return shorten("; ".join(texts), 30_000)


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    text = text if text.isprintable() else printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
