"""`codebench compare`: which of a run's agents to choose, or whether a run is worse than an earlier one."""

import sys
from pathlib import Path
from typing import Any

import click

from ..core.errors import UsageError
from ..reports import findings, markdown
from ..reports.files import add_to_step_summary
from ..runs.folder import Run, load_run
from ..runs.gates import Gates
from ..runs.summary import summarize
from ._common import PATH, baseline_limits, json_option, print_json


@click.command("compare")
@click.argument("baseline", metavar="RUN", type=PATH)
@click.argument("candidate", type=PATH, required=False)
@baseline_limits
@json_option
def command(baseline: Path, candidate: Path | None, as_json: bool, **limits: Any) -> None:
    """Compare the agents or arms of RUN with each other, or CANDIDATE with RUN, task by task.

    With two runs, exits 1 if CANDIDATE is worse, is past a limit or is incomplete.
    """
    if candidate is None:
        if given := [name for name, value in limits.items() if value is not None]:
            raise UsageError(f"--{given[0].replace('_', '-')} is a gate between two runs; give a CANDIDATE too")
        _within(load_run(baseline), as_json)
        return
    gate = Gates(None, load_run(baseline), **limits).decide(load_run(candidate))
    add_to_step_summary(markdown.render_gate(gate))
    click.echo(gate.model_dump_json(indent=1) if as_json else "\n".join(gate.lines))
    sys.exit(0 if gate.passed else 1)


def _within(run: Run, as_json: bool) -> None:
    summary = summarize(run)
    if not summary.comparisons:
        raise UsageError(f"{run.path} has no suite with two agents or arms; give a second run to compare it with")
    add_to_step_summary("\n\n".join(markdown.decisions(summary)))
    if as_json:
        print_json(summary.model_dump(mode="json", include={"comparisons"}))
    else:
        click.echo("\n".join(findings.decision_lines(summary)))
