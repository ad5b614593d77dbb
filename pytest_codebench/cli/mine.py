"""`codebench mine`: turn a repository into a suite."""

import re
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click
from click.core import ParameterSource

from ..agents.lineup import Lineup, checked
from ..authoring.mine import history
from ..authoring.mine.mining import SOURCES, Request, Result, mine
from ..authoring.mine.progress import Progress
from ..authoring.mine.recipe import Overrides
from ..authoring.mine.review import PAGE
from ..authoring.scan.graph import counted
from ..core.process import core_count
from ..core.registry import Registry
from ..core.text import printable
from ..providers.budget import Budget
from ..providers.conversation import ask
from ._common import COUNT, PATH, bench_options, json_option, print_json

_MODELS = ("openai", "anthropic", "ollama")


def _variables(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if not all(re.match(r"[A-Za-z_][A-Za-z0-9_]*=", value) for value in values):
        raise click.BadParameter("write it as NAME=VALUE")
    return dict(value.split("=", 1) for value in values)


@click.command("mine")
@click.argument("repository", metavar="REPO")
@click.option("--output", type=PATH, required=True, help="A new folder, or one mined before.")
@click.option("--from", "sources", type=click.Choice(list(SOURCES)), multiple=True, help="Default: all but tangled.")
@click.option("--limit", type=COUNT, default=50, show_default=True, help="How many tasks at most.")
@click.option("--min-tasks", type=click.IntRange(0), default=1, help="Exit with 1 if fewer can be passed. Default: 1.")
@click.option("--commits", type=COUNT, default=200, help="How far back to look. Default: 200, or more for 10 tasks.")
@click.option("--rev", help="The newest commit to use. Default: HEAD.")
@click.option("--test-command", help="Any runner, with {junit} for its report's path and {tests} for the test files.")
@click.option("--build-command", help="What checks the patch of the maintainability question.")
@click.option("--requirement", "requirements", multiple=True, help="A Python package, in place of those detected.")
@click.option("--setup", multiple=True, help="A shell command to run before the tests, in place of those detected.")
@click.option("--env", multiple=True, callback=_variables, metavar="NAME=VALUE", help="A variable for every task.")
@click.option(
    "--tests",
    type=click.Choice(["auto", "hidden", "shown"]),
    default="auto",
    help="Whether the agent sees a commit's tests. Default: where its message does not say enough.",
)
@click.option("--rewrite", metavar="AGENT[@MODEL]", help="A model that turns commit messages into bug reports.")
@click.option("--base-url", help="That model's server.")
@click.option("--concurrency", "jobs", type=click.IntRange(1, 256), default=core_count, help="Default: one a core.")
@bench_options
@json_option
def command(min_tasks: int, rewrite: str | None, base_url: str | None, as_json: bool, **options: Any) -> None:
    """Write a suite of proven tasks from a repository. REPO is a folder or a git URL."""
    overrides = Overrides(**{name: options.pop(name) for name in Overrides.__dataclass_fields__})
    deeper = click.get_current_context().get_parameter_source("commits") is ParameterSource.DEFAULT
    commits = history.Options(options.pop("commits"), deeper, options.pop("tests"), _model(rewrite, base_url))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it cleans up, as after Ctrl-C.
    progress = Progress(lambda line: click.echo(printable(line), err=True))
    progress.say("Reading the repository and trying its tests")
    result = mine(Request(overrides=overrides, history=commits, **options), progress)
    gradable = sum(mined.task.has_reference for mined in result.tasks)
    if as_json:
        print_json(_as_json(result, gradable))
    else:
        click.echo(printable("\n".join(_summary(result, gradable))))
    if gradable < min_tasks:
        click.echo(f"Only {gradable} tasks can be passed, and --min-tasks is {min_tasks}", err=True)
        sys.exit(1)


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


def _as_json(result: Result, gradable: int) -> dict[str, Any]:
    output = result.output
    return {
        "output": str(output.folder),
        "tasks": counted(mined.source for mined in result.tasks),
        "gradable": gradable,
        "quality": counted(quality for mined in result.tasks for quality in mined.qualities),
        "added": [attempt.id for attempt in output.new],
        "rejected": [attempt.model_dump() for attempt in output.attempts.values() if attempt.reason],
        "notes": result.notes,
        "page": str(output.folder / PAGE),
    }


def _summary(result: Result, gradable: int) -> Iterator[str]:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in counts.items())

    output = result.output
    for source in SOURCES:
        tasks = [mined for mined in result.tasks if mined.source == source]
        reasons = counted(each.reason for each in output.attempts.values() if each.source == source and each.reason)
        if tasks or reasons:
            yield f"{source}: {len(tasks)} tasks, {sum(each.source == source for each in output.new)} new"
        if qualities := counted(quality for mined in tasks for quality in mined.qualities):
            yield f"  of them: {listed(qualities)}"
        if reasons:
            yield f"  rejected: {listed(reasons)}"
    yield from (f"Note: {note}" for note in result.notes)
    yield f"Each rejection's cause is in {output.folder / 'mining.json'}"
    if gradable:
        yield f"Read each prompt beside its tests in {output.folder / PAGE}"
        yield f"Run the tasks with: pytest --agent=NAME --suite={shlex.quote(str(output.folder))}"
