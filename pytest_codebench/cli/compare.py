"""`codebench compare`: is this run better or worse than that one?"""

import sys
from pathlib import Path

import click

from ..reports import markdown
from ..reports.files import add_to_step_summary
from ..runs.folder import load_run
from ..runs.gates import Gates
from ._common import PATH, json_option


@click.command("compare")
@click.argument("baseline", type=PATH)
@click.argument("candidate", type=PATH)
@click.option("--max-regressions", type=int, help="How many tasks may be lost. Default: 0 in small suites, else any.")
@json_option
def command(baseline: Path, candidate: Path, max_regressions: int | None, as_json: bool) -> None:
    """Compare two runs task by task. Exits 1 if CANDIDATE is worse, has lost too many tasks or is incomplete."""
    gate = Gates(None, load_run(baseline), max_regressions).decide(load_run(candidate))
    add_to_step_summary(markdown.render_gate(gate))
    click.echo(gate.model_dump_json(indent=1) if as_json else "\n".join(gate.lines))
    sys.exit(0 if gate.passed else 1)
