"""What several commands share."""

import json
import shutil
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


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


def print_run(run: Any) -> None:
    from ..reports.terminal import render

    click.echo(render(run, width=shutil.get_terminal_size().columns, color=sys.stdout.isatty()))
