"""codebench repair"""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from ..agents.lineup import Lineup, checked
from ..authoring.patches import copy_checkout, find_commit, find_repository, git, make_patch, repository_task
from ..bench import Bench, Settings
from ..core.errors import FileError, UsageError
from ..core.registry import Registry
from ..core.storage import scratch_folder
from ..providers.budget import Budget, Caps
from ..runs.work import load_work
from ..tasks.model import Source
from ..tasks.reading import data_kind, read_rows, read_text
from ..tasks.sources import starting_files
from ._common import COUNT, EXISTING_FILE, FILE, POSITIVE
from ._repository import checks_for, conclude, repository_options, run_folder, run_once


@click.command()
@click.option("--task-file", type=EXISTING_FILE, required=True, help="What is wrong, in words.")
@click.option("--agent", required=True, metavar="NAME[@MODEL]")
@click.option("--model")
@click.option("--base-url", metavar="URL")
@click.option("--agent-option", multiple=True, metavar="KEY=VALUE")
@click.option(
    "--rounds", type=COUNT, default=3, show_default=True, help="After a failure, the agent sees it and goes on."
)
@click.option("--base", metavar="REV", help="Start from this commit. Default: the files as they are now.")
@click.option("--output", type=FILE, help="The patch. Default: repair.patch in the run folder.")
@click.option("--max-turns", type=COUNT)
@click.option("--agent-timeout", type=POSITIVE, metavar="SECONDS")
@click.option("--max-cost", type=click.FloatRange(0), metavar="USD")
@repository_options
def command(**given: Any) -> None:
    """Have an agent fix your repository in a sandbox, and write a patch for `git apply`. The checkout is not touched.

    Exits as `verify` does. The patch of work that did not pass is written too, for you to look at.
    """
    options = SimpleNamespace(**given)
    repository, folder = find_repository(options.repo), run_folder(options.run_dir)
    commit = find_commit(repository, options.base or "HEAD")
    checks = checks_for(repository, pytest=options.pytest, node=options.node, target_tests=options.target_tests)
    if not (checks.pytest or checks.node or checks.checks or checks.target_tests):
        raise UsageError(
            "nothing could show that a repair works: give --target-test or --pytest, or [verify] in codebench.toml"
        )
    output = options.output or folder / "repair.patch"
    if options.output and not output.parent.is_dir():
        raise UsageError(f"--output: the folder {output.parent} does not exist")
    registry, budget = Registry(), Budget(Caps(cost=options.max_cost))
    lineup = Lineup([options.agent], [options.model] if options.model else [], options.base_url, options.agent_option)
    contestant = checked(
        lineup.contestants(registry)[0], budget, registry, Bench(registry, options.sandbox).runs_images
    )
    settings = Settings(options.max_turns, None, options.agent_timeout, options.time_factor, options.rounds)
    bench = Bench(registry, options.sandbox, contestant.traits.free, settings, budget, (repository, folder))
    with scratch_folder() as copy:
        clean = options.base or not git(repository, "status", "--porcelain")
        base = Source(git=str(repository), rev=commit) if clean else copy_checkout(repository, copy)
        task = repository_task("repair", _prompt(options.task_file, checks.target_tests), base, checks)
        record, patch = run_once("repair", repository, task, contestant, bench, folder), b""
        names = ["work.zip", *(f"round-{number}/work.zip" for number in range(record.round, 0, -1))]
        if work := next(filter(Path.exists, (folder / str(record.folder) / name for name in names)), None):
            patch = make_patch(starting_files(task), load_work(work).changes)
    if patch:
        output.write_bytes(patch)
        if b"[redacted]" in patch:
            click.echo(
                "Warning: the patch has [redacted] where the work held the value of a secret variable.", err=True
            )
    start = commit if clean else f"{commit}+changes"
    conclude(record, folder, start, patch, options.as_json, patch_file=str(output) if patch else None)


def _prompt(file: Path, targets: tuple[str, ...]) -> str:
    rows = read_rows(file) if data_kind(file) else []
    text = rows[0].value.get("prompt") if rows and isinstance(rows[0].value, dict) else read_text(file)
    if not isinstance(text, str) or not text.strip():
        raise FileError(file, None, "expected a description of what is wrong, or YAML or JSON with a 'prompt'")
    tests = "".join(f"\n- {target}" for target in targets)
    return f"{text.strip()}\n\nThese tests must pass. Leave the existing tests as they are.{tests}" if tests else text
