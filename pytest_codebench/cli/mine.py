"""`codebench mine`: turn a repository into a suite."""

import shlex
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from ..agents.lineup import Lineup, checked
from ..authoring.mine.mining import SOURCES, Request, mine
from ..authoring.mine.output import Attempt, Output
from ..authoring.mine.project import Overrides
from ..authoring.scan.graph import counted
from ..core.process import core_count
from ..core.registry import Registry
from ..core.text import printable
from ..providers.budget import Budget
from ..providers.conversation import ask
from ._common import COUNT, PATH, bench_options, json_option, print_json

_MODELS = ("openai", "anthropic", "ollama")


@click.command("mine")
@click.argument("repository", metavar="REPO")
@click.option("--output", type=PATH, required=True, help="A new folder, or one mined before.")
@click.option("--from", "sources", type=click.Choice(SOURCES), multiple=True, help="Repeatable. Default: all.")
@click.option("--limit", type=COUNT, default=50, show_default=True, help="How many tasks at most.")
@click.option("--commits", type=COUNT, default=200, show_default=True, help="How far back to look.")
@click.option("--rev", help="The newest commit to use. Default: HEAD.")
@click.option("--test-command", help="Any runner, with {junit} for its report's path and {tests} for the test files.")
@click.option("--build-command", help="What checks the patch of the maintainability question.")
@click.option("--requirement", "requirements", multiple=True, help="A Python package, in place of those detected.")
@click.option("--setup", multiple=True, help="A shell command to run before the tests, in place of those detected.")
@click.option("--rewrite", metavar="AGENT[@MODEL]", help="A model that turns commit messages into bug reports.")
@click.option("--base-url", help="That model's server.")
@click.option("--concurrency", "jobs", type=click.IntRange(1, 256), default=core_count, help="Default: one a core.")
@bench_options
@json_option
def command(output: Path, rewrite: str | None, base_url: str | None, as_json: bool, **options: Any) -> None:
    """Write a suite of proven tasks from a repository. REPO is a folder or a git URL."""
    overrides = Overrides(**{name: options.pop(name) for name in Overrides.__dataclass_fields__})
    request = Request(output=output, overrides=overrides, rewrite=_model(rewrite, base_url), **options)
    click.echo("Reading the repository and trying its tests", err=True)
    mined, notes = mine(request, _show)
    tasks = [attempt for attempt in mined.attempts.values() if not attempt.reason]
    if as_json:
        result = {
            "output": str(output),
            "tasks": counted(task.source for task in tasks),
            "added": [attempt.id for attempt, _, _ in mined.new],
            "rejected": [attempt.model_dump() for attempt in mined.attempts.values() if attempt.reason],
            "notes": notes,
        }
        print_json(result)
    else:
        click.echo(printable("\n".join(_summary(mined, notes))))
    sys.exit(0 if tasks else 1)


def _model(name: str | None, base_url: str | None) -> Callable[[str], str] | None:
    if not name:
        if base_url:
            raise click.UsageError("--base-url is the server for --rewrite, which is not given")
        return None
    registry, budget = Registry(), Budget()
    [contestant] = Lineup([name], base_url=base_url).contestants(registry)
    if contestant.settings.agent not in _MODELS:
        raise click.UsageError(f"--rewrite={name} is no model: give {', '.join(_MODELS)}, or a profile built on one")
    settings = checked(contestant, budget, registry).settings
    return lambda question: ask(settings, budget, question)[0]


def _show(attempt: Attempt) -> None:
    if attempt.reason not in ("no-source-change", "no-test-change"):  # Most commits, and told without a test run.
        click.echo(f"{attempt.source:9}  {attempt.reason or 'kept':17}  {attempt.id}", err=True)
    if attempt.reason == "error":
        click.echo(printable(textwrap.indent(attempt.detail, "    ")), err=True)


def _summary(mined: Output, notes: list[str]) -> Iterator[str]:
    attempts = mined.attempts.values()
    yield from (f"Note: {note}" for note in notes)
    for source in SOURCES:
        if reasons := counted(attempt.reason or "" for attempt in attempts if attempt.source == source):
            kept, added = reasons.pop("", 0), sum(attempt.source == source for attempt, _, _ in mined.new)
            why = ", ".join(f"{reason} {count}" for reason, count in reasons.items())
            yield f"{source}: {kept} tasks, {added} new" + (f"; rejected: {why}" if why else "")
    yield f"Each rejection's cause is in {mined.folder / 'mining.json'}"
    if any(not attempt.reason for attempt in attempts):
        yield f"Run the tasks with: pytest --agent=NAME --suite={shlex.quote(str(mined.folder))}"
