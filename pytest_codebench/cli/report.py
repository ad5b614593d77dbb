"""`codebench report`: reports from records alone."""

from collections.abc import Callable
from pathlib import Path

import click

from ..reports import dashboard, exports, markdown, sheet
from ..runs.folder import Run, load_run
from ..runs.merge import side_by_side
from ..runs.summary import summarize
from ._common import FILE, PATH, run_text

_FORMATS: dict[str, Callable[[Run], str]] = {
    "json": lambda run: summarize(run).model_dump_json(indent=1),
    "csv": sheet.render,
    "markdown": markdown.render,
    "html": dashboard.render,
    "honest": exports.to_honest,
    "swebench": exports.to_swebench,
}


@click.command("report")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=PATH)
@click.option("--format", "form", type=click.Choice(["text", *_FORMATS]), default="text", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="The same as --format=json.")
@click.option("--output", type=FILE, help="Write to this file.")
@click.option("-v", "--verbose", is_flag=True, help="In text, list every trial and missed test.")
def command(runs: tuple[Path, ...], form: str, as_json: bool, output: Path | None, verbose: bool) -> None:
    """Report on run folders or results.jsonl files. Several are shown side by side, and over time."""
    run = side_by_side([load_run(path) for path in runs])
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
    if output and form == "html" and not as_json:
        dashboard.write(output, run)
        return
    if as_json or form != "text":
        text = _FORMATS["json" if as_json else form](run)
    else:
        text = run_text(run, plain=output is not None, verbose=verbose)
    data = (text.removesuffix("\n") + "\n").encode(errors="replace")
    if output:
        output.write_bytes(data)
    else:
        click.echo(data, nl=False)
