"""`codebench export`: a run as portable evidence."""

import hashlib
from pathlib import Path

import click

from ..reports import dashboard
from ..runs import words
from ..runs.bundle import UNSIGNED, export, subject_of
from ..runs.folder import load_run
from ._common import EXISTING_FILE, FILE, PATH, json_option, print_json


@click.command("export")
@click.argument("run", type=PATH)
@click.option("--output", type=FILE, required=True, help="The ZIP file to write.")
@click.option("--commit", help="Bind the bundle to this commit hash.")
@click.option("--patch", type=EXISTING_FILE, help="Bind it to this patch.")
@json_option
def command(run: Path, output: Path, commit: str | None, patch: Path | None, as_json: bool) -> None:
    """Pack a run's evidence, without keys or local paths, for `codebench gate` to check anywhere."""
    packed = export(load_run(run), output, subject_of(commit, patch), dashboard.render)
    with output.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if as_json:
        facts = {"output": str(output), "sha256": sha256, "trials": len(packed.records), "subject": packed.info.subject}
        print_json({**facts, "signed": False})
    else:
        click.echo(f"Wrote {words.plural(len(packed.records), 'trial')} to {output}\nSHA-256: {sha256}\n{UNSIGNED}")
