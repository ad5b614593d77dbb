"""codebench cache"""

import time
from dataclasses import asdict

import click

from ..core.storage import cache_home
from ..environment.cache import entries, prune
from ._common import json_option, print_json, print_table


@click.command()
@click.argument("action", type=click.Choice(["list", "prune"]), default="list")
@click.option("--older-than", type=click.FloatRange(0), default=0, metavar="DAYS", help="Unused that long.")
@json_option
def command(action: str, older_than: float, as_json: bool) -> None:
    """List the cached installs, environments, sources and expected tests, or prune them. Prune between runs."""
    found = [entry for entry in entries() if entry.used <= time.time() - older_than * 86400]
    if action == "prune":
        found = [entry for entry in found if prune(entry)]
    if as_json:
        print_json({"folder": str(cache_home()), "entries": [asdict(entry) for entry in found]})
        return
    rows = [
        {**asdict(entry), "size": _megabytes(entry.size), "used": time.strftime("%F %R", time.localtime(entry.used))}
        for entry in found
    ]
    if rows:
        print_table(rows, ("kind", "name", "size", "used", "about"))
    total = _megabytes(sum(entry.size for entry in found))
    click.echo(f"Removed {total} from {cache_home()}" if action == "prune" else f"{total} in {cache_home()}")


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MB"
