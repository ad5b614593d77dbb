"""Numbers and names as people read them. Unknown is `?`, never zero."""

from collections.abc import Sequence

from ..core.record import Finding, Record
from ..core.text import printable

UNKNOWN = "?"


def line(text: str) -> str:
    """Text from a model or a task, as one harmless line."""
    return text if text.isprintable() else printable(text).replace("\n", "\\n").replace("\t", " ")


def percent(fraction: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if fraction is None:
        return UNKNOWN
    return f"{min(max(fraction, 0.01), 0.99) if 0 < round(fraction, 9) < 1 else fraction:.0%}"


def points(gap: float) -> str:
    return plural(round(gap * 100), "point")


def span(interval: tuple[float, float] | None) -> str:
    return f"{percent(interval[0])[:-1]}-{percent(interval[1])}" if interval else UNKNOWN


def amount(number: float | None) -> str:
    if number is None:
        return UNKNOWN
    return f"{number / 1e6:.1f}M" if number >= 999_950 else f"{number / 1e3:.1f}k" if number >= 1e3 else f"{number:.0f}"


def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    if 0 < dollars < 0.0995:
        return f"${dollars:.3f}" if dollars >= 0.001 else "<$0.001"
    return f"${dollars:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"


def signed(number: float | None, form: str) -> str:
    return UNKNOWN if number is None else format(number, f"+z{form}")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], limit: int = 10) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def finding(found: Finding) -> str:
    place = found.path if found.line is None else f"{found.path}:{found.line}"
    return line(f"{place}: {found.why} ({found.kind})".removeprefix(": "))


def put_back(record: Record, limit: int = 3) -> str:
    """What grading took from a trial that did not pass, which may be why."""
    if record.verdict == "pass" or not record.put_back:
        return ""
    return line(f"put back: {some(record.put_back, limit)}")
