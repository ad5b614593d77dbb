"""What several commands share."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

EXIT_CODES = {"pass": 0, "fail": 1, "insufficient": 3, "error": 4, "skipped": 3}


def json_option(command: F) -> F:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def bench_options(command: F) -> F:
    positive = click.FloatRange(0, min_open=True)
    command = click.option("--time-factor", type=positive, default=1.0, help="Scale every deadline.")(command)
    return click.option("--sandbox", default="auto", help="auto, bubblewrap, landlock, docker, podman or local.")(
        command
    )


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=1))


def run_text(run: Any, *, plain: bool = False, verbose: bool = False) -> str:
    """A run's summary, for this terminal."""
    from ..reports.terminal import render

    color = not plain and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return render(run, width=shutil.get_terminal_size().columns, color=color, verbose=verbose)
