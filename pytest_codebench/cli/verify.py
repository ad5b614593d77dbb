"""codebench verify"""

from pathlib import Path
from typing import BinaryIO

import click

from ..agents.lineup import Contestant
from ..authoring.patches import PatchAgent, find_commit, find_repository, repository_task
from ..bench import Bench, Settings
from ..core.config import AgentSettings
from ..core.errors import UsageError
from ..tasks.model import Source
from ._repository import checks_for, conclude, repository_options, run_folder, run_once

MAX_PATCH = 64 << 20


@click.command()
@click.option(
    "--patch", "file", type=click.File("rb"), required=True, help="As `git diff` writes it; - for standard input."
)
@click.option("--base", default="HEAD", show_default=True, metavar="REV", help="The commit that the patch applies to.")
@repository_options
def command(
    file: BinaryIO,
    base: str,
    repo: Path,
    run_dir: Path | None,
    sandbox: str,
    time_factor: float,
    as_json: bool,
    **checks: tuple[str, ...],
) -> None:
    """The verdict for a patch to your repository, with no model and without touching the checkout.

    Exits 0 for pass, 1 for fail, 2 for bad usage, 3 for insufficient evidence and 4 for an error.
    """
    if len(patch := file.read(MAX_PATCH + 1)) > MAX_PATCH:
        raise UsageError(f"the patch is larger than the limit of {MAX_PATCH >> 20} MB")
    repository, folder = find_repository(repo), run_folder(run_dir)
    commit = find_commit(repository, base)
    start = Source(git=str(repository), rev=commit)
    task = repository_task("patch", "Apply the patch.", start, checks_for(repository, **checks))
    settings = Settings(time_factor=time_factor)
    bench = Bench(sandbox_name=sandbox, harmless=False, settings=settings, hidden=(repository, folder))
    contestant = Contestant(AgentSettings(name="patch"), PatchAgent(patch))
    record = run_once("verify", repository, task, contestant, bench, folder)
    conclude(record, folder, commit, patch, as_json)
