"""`codebench generate`: write a suite of tasks drawn from a seed."""

import re
import shlex
from collections import Counter
from pathlib import Path

import click

from ..authoring.generate.suite import MAX_COUNT, MAX_DIFFICULTY, PROFILES, generate
from ._common import PATH, json_option, print_json


def _levels(context: click.Context, option: click.Parameter, value: str) -> range:
    ends = [int(end) for end in value.split("-")] if re.fullmatch(r"[0-9]{1,3}(-[0-9]{1,3})?", value) else [0]
    if not 1 <= ends[0] <= ends[-1] <= MAX_DIFFICULTY:
        raise click.BadParameter(f"give a number from 1 to {MAX_DIFFICULTY}, or a range such as 1-5")
    return range(ends[0], ends[-1] + 1)


@click.command("generate")
@click.option("--profile", type=click.Choice(list(PROFILES)), default="standard", show_default=True, help="Which mix.")
@click.option("--count", type=int, help=f"How many tasks, up to {MAX_COUNT}. The default depends on the profile.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same bytes.")
@click.option(
    "--difficulty", default="1", callback=_levels, metavar="N", help=f"1 to {MAX_DIFFICULTY}, or a range: 1-5."
)
@click.option("--output", type=PATH, required=True, help="A new or empty folder.")
@json_option
def command(profile: str, count: int | None, seed: int, difficulty: range, output: Path, as_json: bool) -> None:
    """Write a suite of new tasks whose right answers are computed."""
    tasks = generate(output, profile, count, seed, difficulty)
    categories = Counter(task["tags"][0] for task in tasks)
    families = Counter(task["tags"][1] for task in tasks)
    if as_json:
        counts = {"tasks": len(tasks), "categories": categories, "families": families}
        print_json({"output": str(output), "profile": profile, "seed": seed, **counts})
        return
    click.echo(f"Wrote {len(tasks)} tasks of {len(families)} families to {output}")
    click.echo(", ".join(f"{name} {number}" for name, number in categories.items()))
    click.echo(f"Run them with: pytest --agent=NAME --suite={shlex.quote(str(output))}")
