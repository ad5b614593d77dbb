"""`codebench export`: a run as portable evidence, or a suite as Harbor tasks."""

import hashlib
from pathlib import Path

import click

from ..core.registry import Registry
from ..core.text import printable
from ..reports import dashboard
from ..runs import words
from ..runs.bundle import UNSIGNED, export, subject_of
from ..runs.folder import load_run
from ..tasks.suite import load_suite, locate
from ..verify.build import check_tasks
from ._common import EXISTING_FILE, PATH, json_option, print_json


@click.command("export")
@click.argument("source", metavar="RUN|SUITE")
@click.option("--format", "kind", type=click.Choice(["bundle", "harbor"]), default="bundle", show_default=True)
@click.option(
    "--output",
    type=PATH,
    help="The ZIP file to write; for harbor a folder, by default SUITE-harbor.",
)
@click.option("--image", help="For harbor: the base image, with Python 3.11 or newer and the tasks' toolchains.")
@click.option("--commit", help="Bind the bundle to this commit hash.")
@click.option("--patch", type=EXISTING_FILE, help="Bind it to this patch.")
@json_option
def command(
    source: str,
    kind: str,
    output: Path | None,
    image: str | None,
    commit: str | None,
    patch: Path | None,
    as_json: bool,
) -> None:
    """Pack a run's evidence, without keys or local paths, for `codebench gate` to check anywhere.

    With --format=harbor, write a suite's tasks as Harbor's folders.
    """
    if kind == "harbor" and not (commit or patch):
        _suite(source, output, image, as_json)
    elif kind == "harbor" or image:
        raise click.UsageError("--commit and --patch are for a run's bundle, and --image is for --format=harbor")
    elif output is None or output.is_dir():
        raise click.UsageError("--output must name the ZIP file to write")
    else:
        _run(Path(source).expanduser(), output, commit, patch, as_json)


def _suite(name: str, output: Path | None, image: str | None, as_json: bool) -> None:
    from ..authoring.harbor import export as harbor

    registry = Registry()
    suite = load_suite(locate(name, Path.cwd()), registry)
    check_tasks(suite.tasks, registry)
    output = output or Path(f"{suite.name}-harbor")
    reasons = harbor.export(suite, output, registry, image)
    left_out = {task: reason for task, reason in reasons.items() if reason}
    written = [task for task in reasons if task not in left_out]
    if as_json:
        print_json({"output": str(output), "tasks": written, "left_out": left_out})
    else:
        lines = [f"Left out {task}: {reason}" for task, reason in left_out.items()]
        click.echo(printable("\n".join([*lines, f"Wrote {words.plural(len(written), 'task')} to {output}"])))
    if not written:
        raise click.exceptions.Exit(1)


def _run(run: Path, output: Path, commit: str | None, patch: Path | None, as_json: bool) -> None:
    packed = export(load_run(run), output, subject_of(commit, patch), dashboard.render)
    with output.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if as_json:
        facts = {"output": str(output), "sha256": sha256, "trials": len(packed.records), "subject": packed.info.subject}
        print_json({**facts, "signed": False})
    else:
        click.echo(f"Wrote {words.plural(len(packed.records), 'trial')} to {output}\nSHA-256: {sha256}\n{UNSIGNED}")
