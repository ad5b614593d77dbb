"""`codebench generate`: write a suite of tasks drawn from a seed."""

import shlex
from collections import Counter
from pathlib import Path

import click

from ..authoring.generate.suite import MAX_COUNT, PROFILES, generate
from ._common import PATH, json_option, print_json


@click.command("generate")
@click.option("--profile", type=click.Choice(list(PROFILES)), default="standard", show_default=True, help="Which mix.")
@click.option("--count", type=int, help=f"How many tasks, up to {MAX_COUNT}. The default depends on the profile.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same bytes.")
@click.option("--output", type=PATH, required=True, help="A new or empty folder.")
@json_option
def command(profile: str, count: int | None, seed: int, output: Path, as_json: bool) -> None:
    """Write a suite of new tasks whose right answers are computed."""
    tasks = generate(output, profile, count, seed)
    categories = Counter(task["tags"][0] for task in tasks)
    families = Counter(task["tags"][1] for task in tasks)
    if as_json:
        counts = {"tasks": len(tasks), "categories": categories, "families": families}
        print_json({"output": str(output), "profile": profile, "seed": seed, **counts})
        return
    click.echo(f"Wrote {len(tasks)} tasks of {len(families)} families to {output}")
    click.echo(", ".join(f"{name} {number}" for name, number in categories.items()))
    click.echo(f"Run them with: pytest --agent=NAME --suite={shlex.quote(str(output))}")
