"""results.csv: a row for each trial."""

import csv
import io

from ..core.record import Record
from ..core.text import printable
from ..runs.folder import Run

_FIELDS = ("suite", "task", "agent", "model", "variant", "attempt", "verdict", "reason", "score", "stop", "turns")
_MORE = ("seconds", "round", "tier", "kind", "sandbox", "usage_source")
_USAGE = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "cost")


def render(run: Run) -> str:
    """Unknown values are empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow((*_FIELDS, "tests_passed", "tests_total", *_USAGE, *_MORE, "tags", "notes"))
    writer.writerows([_inert(cell) if isinstance(cell, str) else cell for cell in _row(each)] for each in run.records)
    return text.getvalue()


def _row(record: Record) -> tuple[object, ...]:
    usage = record.usage
    return (
        *(getattr(record, name) for name in _FIELDS),
        *(record.tests.passed, record.tests.total),
        *(usage.input, usage.cache_read, usage.cache_write, usage.output, usage.cost),
        *(getattr(record, name) for name in _MORE),
        *(" ".join(record.tags), " ".join(record.notes)),
    )


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    text = text if text.isprintable() else printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
