"""`codebench merge`: one run from its shards."""

from pathlib import Path

import click

from ..reports.files import write_reports
from ..runs.folder import load_run
from ..runs.merge import merge
from ._common import FOLDER, PATH, json_option, run_text


@click.command("merge")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=PATH)
@click.option("--output", type=FOLDER, required=True, help="The new run folder.")
@json_option
def command(runs: tuple[Path, ...], output: Path, as_json: bool) -> None:
    """Join the shards of a run. Gaps, duplicates and unlike runs are refused."""
    run = merge([load_run(path) for path in runs], output)
    write_reports(run)
    if as_json:
        click.echo((output / "summary.json").read_bytes(), nl=False)
    else:
        click.echo(run_text(run))
        click.echo(f"\nReport: {output / 'report.html'}")
