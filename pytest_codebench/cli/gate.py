"""`codebench gate`: decide from a bundle."""

import sys
from pathlib import Path
from typing import Any

import click

from ..reports import markdown
from ..reports.files import add_to_step_summary
from ..runs import words
from ..runs.bundle import UNSIGNED, Refused, open_bundle, subject_of
from ..runs.folder import load_run
from ..runs.gates import GateResult, Gates
from ._common import EXISTING_FILE, EXIT_CODES, PATH, baseline_limits, json_option, print_json


@click.command("gate")
@click.argument("bundle", type=PATH)
@click.option("--commit", help="Refuse a bundle that is not bound to this commit hash.")
@click.option("--patch", type=EXISTING_FILE, help="Likewise, to this patch.")
@click.option("--fail-under", type=float, help="The lowest score or pass rate that passes, from 0 to 1.")
@click.option("--baseline", type=PATH, help="A run or results.jsonl not to be worse than.")
@baseline_limits
@json_option
def command(
    bundle: Path,
    commit: str | None,
    patch: Path | None,
    fail_under: float | None,
    baseline: Path | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Check a bundle and make its verdicts again. Exits 0 pass, 1 fail, 3 insufficient, 4 error or refused.

    Every trial must pass, unless --fail-under or --baseline decides.
    """
    gates = Gates(fail_under, load_run(baseline) if baseline else None, **limits)
    try:
        run = open_bundle(bundle, subject_of(commit, patch))
        if shard := run.info.shard:
            raise Refused(f"it holds only shard {shard.index}/{shard.count}; merge the shards first")
        result, subject = gates.decide(run), run.info.subject
    except Refused as error:
        result, subject = GateResult(verdict="error", failures=(words.line(f"{bundle} is refused: {error}"),)), {}
    add_to_step_summary(markdown.render_gate(result))
    if as_json:
        print_json({**result.model_dump(mode="json"), "subject": subject, "signed": False})
    else:
        for name, value in subject.items():
            click.echo(words.line(f"Bound to {name} {value}"))
        click.echo("\n".join(result.lines))
        if result.passed:
            click.echo(UNSIGNED)
    sys.exit(EXIT_CODES[result.verdict])
