"""Several runs in the order of time: each agent's result, and its cost a trial."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..runs import stats, words
from ..runs.folder import Run
from ..runs.groups import GroupKey, grouped
from ..runs.summary import Group, summarize
from .charts import round_up
from .tables import Table, table

_BAR = 10


class Moment(NamedTuple):
    place: int
    run: str
    when: str
    group: Group

    @property
    def result(self) -> float | None:
        return self.group.headline

    @property
    def cost(self) -> float | None:
        """Of a trial, since runs may differ in size."""
        return stats.ratio(self.group.usage.cost, self.group.planned - self.group.skipped - self.group.unfinished)


class Mark(NamedTuple):
    """Places are fractions of the plot, from its lower left corner."""

    x: float
    y: float
    title: str


@dataclass(frozen=True)
class Chart:
    name: str
    ticks: list[str]
    lines: dict[str, list[Mark]]
    first: str
    last: str


def moments(run: Run) -> dict[GroupKey, list[Moment]]:
    """For a view of several runs, the groups that more than one of them has. Runs with no date stay as given."""
    dated = [(_started(source), source) for source in run.sources]
    if all(when for when, _ in dated):
        dated.sort(key=lambda pair: pair[0])
    every = (
        Moment(place, source.info.id, when[:16].replace("T", " "), group)
        for place, (when, source) in enumerate(dated)
        for group in summarize(source).groups
    )
    return {key: some for key, some in grouped(every, lambda moment: moment.group.key).items() if len(some) > 1}


def _started(run: Run) -> str:
    return run.info.started or min((record.started or "" for record in run.records), default="")


def tables(run: Run) -> Iterator[tuple[str, Table]]:
    for key, series in moments(run).items():
        dearest = max(moment.cost or 0 for moment in series)
        rows = (
            {
                "run": moment.run,
                "started": moment.when,
                _measure(moment).lower(): f"{words.percent(moment.result)} {_bar(moment.result, 1)}",
                "cost a trial": f"{words.money(moment.cost)} {_bar(moment.cost, dearest)}" if dearest else "",
            }
            for moment in series
        )
        yield words.line(f"{key.label}, over time"), table(rows)


def _measure(moment: Moment) -> str:
    return "Score" if moment.group.scoring == "scored" else "Pass rate"


def _bar(value: float | None, most: float) -> str:
    return ("=" * round(_BAR * (value or 0) / most)).ljust(_BAR, ".")


def charts(run: Run) -> Iterator[Chart]:
    for suite, named in grouped(moments(run).items(), lambda item: item[0].suite).items():
        every = [moment for _, series in named for moment in series]
        yield _chart(f"{suite}: {_measure(every[0]).lower()}", every, lambda moment: moment.result, 1, words.percent)
        if dearest := max(moment.cost or 0 for moment in every):
            top = 4 * round_up(dearest / 4)
            yield _chart(f"{suite}: cost a trial", every, lambda moment: moment.cost, top, words.money)


def _chart(
    name: str,
    every: Sequence[Moment],
    measure: Callable[[Moment], float | None],
    top: float,
    show: Callable[[float], str],
) -> Chart:
    """Runs are evenly spaced, so that a burst of them stays legible."""
    first, *_, last = sorted(every, key=lambda moment: moment.place)
    lines: dict[str, list[Mark]] = {moment.group.key.who: [] for moment in every}
    for moment in every:
        if (value := measure(moment)) is not None:
            who, x = moment.group.key.who, (moment.place - first.place) / (last.place - first.place)
            lines[who].append(Mark(x, value / top, f"{who}, {moment.run}: {show(value)}"))
    ticks = [show(top * tick / 4) for tick in range(5)]
    return Chart(name, ticks, lines, first.when or first.run, last.when or last.run)
