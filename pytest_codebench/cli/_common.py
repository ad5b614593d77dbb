"""What several commands share."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from ..core.text import printable

F = TypeVar("F", bound=Callable[..., Any])

EXIT_CODES = {"pass": 0, "fail": 1, "insufficient": 3, "error": 4, "skipped": 3}


class _UserPath(click.Path):
    """A shell leaves the `~` of `--output=~/x` alone."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)


PATH = _UserPath(path_type=Path)
FILE = _UserPath(dir_okay=False, path_type=Path)
FOLDER = _UserPath(file_okay=False, path_type=Path)
EXISTING_FILE = _UserPath(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = _UserPath(exists=True, file_okay=False, path_type=Path)
COUNT = click.IntRange(1)
POSITIVE = click.FloatRange(0, min_open=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def bench_options(command: F) -> F:
    sandbox = click.option("--sandbox", default="auto", help="auto, bubblewrap, landlock, docker, podman or local.")
    time_factor = click.option("--time-factor", type=POSITIVE, default=1.0, help="Scale every deadline.")
    return sandbox(time_factor(command))


def baseline_limits(command: F) -> F:
    lost = click.option("--max-regressions", type=int, help="How many of the baseline's tasks may be lost.")
    drop = click.option("--max-drop", type=float, help="Pass only if a larger drop, from 0 to 1, is ruled out.")
    cost = click.option("--max-cost-increase", type=float, help="Likewise for the cost: 0.5 allows 50% more.")
    return lost(drop(cost(command)))


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=1))


def print_table(rows: Sequence[dict[str, object]], columns: Sequence[str]) -> None:
    def cell(value: object) -> str:
        text = ",".join(value) if isinstance(value, list) else "" if value is None else str(value)
        return " ".join(printable(text).split())

    lines = [list(columns), *([cell(row[column]) for column in columns] for row in rows)]
    widths = [max(len(line[at]) for line in lines) for at in range(len(columns))]
    for line in lines:
        click.echo("  ".join(text.ljust(width) for text, width in zip(line, widths, strict=True)).rstrip())


def run_text(run: Any, *, plain: bool = False, verbose: bool = False) -> str:
    """A run's summary, for this terminal."""
    from ..reports.terminal import render

    color = not plain and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return render(run, width=shutil.get_terminal_size().columns, color=color, verbose=verbose)
