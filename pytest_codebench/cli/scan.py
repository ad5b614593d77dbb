"""`codebench scan`: what a repository holds, and which file depends on which."""

from collections.abc import Iterator, Mapping

import click
from rich.console import Console
from rich.progress import Progress

from ..authoring.scan import Scan, as_json, opened, overview, representative, scan
from ..authoring.scan.files import name_of
from ..authoring.scan.graph import counted
from ..core.text import printable
from ..runs import words
from ._common import print_json


@click.command("scan")
@click.argument("repository", metavar="REPO")
@click.option("--json", "json_wanted", is_flag=True, help="Print every file and edge as JSON.")
def command(repository: str, json_wanted: bool) -> None:
    """Show a repository's files and dependency graph. REPO is a folder or a git URL."""
    console = Console(stderr=True)
    with (
        opened(repository) as folder,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        line = bar.add_task("Reading", total=None)
        scanned = scan(folder, name_of(repository), lambda done, total: bar.update(line, completed=done, total=total))
    if json_wanted:
        print_json(as_json(scanned))
    else:
        click.echo(printable("\n".join(_lines(scanned))))


def _lines(scanned: Scan) -> Iterator[str]:
    brief = overview(scanned)
    at = f" at {scanned.commit[:10]}" if scanned.commit else ""
    yield f"{scanned.name}{at}: {brief['files']:,} files, {brief['lines']:,} lines"
    yield f"Languages     {_counts(brief['languages'])}"
    yield f"Roles         {_counts(brief['roles'])}"
    yield f"Dependencies  {_counts(counted(edge.kind for edge in scanned.edges))}"
    if files := representative(scanned):
        yield "\n  lines  used by  representative file"
        yield from (f"{file.lines:7,}  {len(scanned.users[file.path]):7,}  {file.path}" for file in files)
    nodes, edges = brief["graph"]["nodes"], brief["graph"]["edges"]
    if edges:
        yield "\nWhat depends on what"
    for number, name in enumerate(nodes):
        if targets := [nodes[to] for start, to, _ in sorted(edges, key=lambda edge: -edge[2]) if start == number]:
            yield f"  {name} -> {words.some(targets, 4)}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"
