"""What a run shows, in the words that every report uses: its decision, and why trials failed."""

from collections.abc import Iterator, Sequence

from ..runs import words
from ..runs.decision import Contrast
from ..runs.diagnosis import MEANINGS
from ..runs.inference import Estimate
from ..runs.summary import Group, Summary
from .tables import Table, table

UNFAIR = "Likely unfair, since every agent failed the same test"


def headline(contrast: Contrast, summary: Summary) -> str:
    several = len({each.suite for each in summary.comparisons}) > 1
    return words.line(f"{contrast.suite}: {contrast.decision}") if several else contrast.decision


def figures(contrast: Contrast) -> dict[str, tuple[str, str]]:
    """Each known figure by its name: the value, and the interval."""
    found: dict[str, tuple[str, str]] = {}
    if moved := contrast.difference:
        value, low, high = (f"{each * 100:+z.0f}" for each in (moved.value, *moved.interval))
        found[contrast.measure] = (f"{value} points", f"{low} to {high}")
    money = ("cost", contrast.cost_ratio) if contrast.cost_ratio else ("tokens", contrast.token_ratio)
    for name, ratio in (money, ("time", contrast.time_ratio)):
        if ratio:
            found[name] = _ratio(ratio)
    return found


def _ratio(ratio: Estimate) -> tuple[str, str]:
    value, low, high = (f"{each:.2f}" if each < 100 else f"{each:.3g}" for each in (ratio.value, *ratio.interval))
    return f"x{value}", f"{low} to {high}"


def figure_line(contrast: Contrast) -> str:
    listed = [f"{name} {value} ({interval})" for name, (value, interval) in figures(contrast).items()]
    return ", ".join([*listed, f"p = {contrast.p:.2g}"])


def method(summary: Summary) -> str:
    count = len(summary.comparisons)
    return "95% intervals, paired by task" + (f" and corrected for {count} comparisons" if count > 1 else "")


def decision_lines(summary: Summary) -> Iterator[str]:
    """A sentence is never wrapped, so that it can be pasted."""
    if summary.comparisons:
        yield f"Decision ({method(summary)})"
    for contrast in summary.comparisons:
        yield f"  {headline(contrast, summary)}"
        yield from (f"    {text}" for text in (figure_line(contrast), *contrast.cautions))


def causes(group: Group) -> Table:
    return table(
        {
            "cause": each.cause,
            "trials": str(each.trials),
            "meaning": MEANINGS.get(each.cause, ""),
            "notes": words.some(each.tasks, 3),
        }
        for each in group.causes
    )


def most_missed(group: Group, limit: int | None = None) -> Table:
    return table(
        {"most missed": each.test, "trials": str(each.trials), "notes": words.some(each.tasks, 3)}
        for each in group.most_missed[:limit]
    )


def unfair(summary: Summary) -> Sequence[str]:
    return [
        words.line(f"{each.suite}: {each.task}: all {each.trials} trials missed {words.some(each.tests, 3)}")
        for each in summary.likely_unfair
    ]
