"""codebench list"""

from pathlib import Path

import click

from ..core.config import find_config, load_config
from ..core.registry import Registry
from ..core.text import printable
from ..tasks.listing import suite_facts, task_facts
from ..tasks.shipped import shipped_suites
from ..tasks.suite import load_suite, locate
from ._common import json_option, print_json, print_table


@click.command()
@click.argument("name", metavar="[SUITE]", required=False)
@json_option
def command(name: str | None, as_json: bool) -> None:
    """The shipped suites, agents and sandboxes; or the tasks of one suite, by name or path."""
    registry = Registry()
    if name is not None:
        tasks = [task_facts(loaded) for loaded in load_suite(locate(name, Path.cwd()), registry).tasks]
        if as_json:
            print_json({"tasks": tasks})
        else:
            print_table(tasks, ("id", "tier", "kind", "mode", "tags", "title"))
            if stuck := [task for task in tasks if task["problem"]]:
                click.echo(f"\n{len(stuck)} of {len(tasks)} cannot run:")
                click.echo(printable("\n".join(f"  {task['id']}: {task['problem']}" for task in stuck)))
        return
    suites = [suite_facts(load_suite(folder, registry)) for folder in shipped_suites().values()]
    agents = list(dict.fromkeys([*registry.names("agents"), *load_config(find_config(Path.cwd())).agents]))
    formats = [name for name in registry.names("task_formats") if name != "unread"]
    names = {"agents": agents, "sandboxes": registry.names("sandboxes"), "formats": formats}
    if as_json:
        print_json({"suites": suites, **names})
        return
    print_table(suites, ("name", "tasks", "scoring", "requires", "description"))
    click.echo(printable("".join(f"\n{kind.capitalize()}: {', '.join(each)}" for kind, each in names.items())))
    click.echo("\nMake a fresh suite with `codebench generate`, or one from your repository with `codebench mine`.")
