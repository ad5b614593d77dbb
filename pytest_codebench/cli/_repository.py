"""What `verify` and `repair` share: checks from options or codebench.toml, and a run of one trial."""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

import click

from ..agents.lineup import Contestant
from ..bench import Bench, TrialSpec
from ..core.config import VerifySettings, find_config, load_config
from ..core.record import Record
from ..core.sink import Sink
from ..core.storage import cache_home
from ..core.text import Redactor, printable
from ..reports.files import write_reports
from ..runs.describing import new_run_info
from ..runs.folder import append_records, create_run, load_run, new_run_name, new_trial_folder, save_info, with_folder
from ..tasks.model import Task
from ..tasks.suite import LoadedTask, Suite
from ..trial import run_trial
from ..verify.build import build_verifier
from ._common import EXISTING_FOLDER, EXIT_CODES, FOLDER, F, bench_options, json_option, print_json


def repository_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option("--repo", type=EXISTING_FOLDER, default=".", help="The repository."),
        click.option("--pytest", multiple=True, metavar="PATH", help="Tests to run with pytest. Repeatable."),
        click.option("--node", multiple=True, metavar="PATH", help="Tests to run with node --test. Repeatable."),
        click.option(
            "--target-test",
            "target_tests",
            multiple=True,
            metavar="ID",
            help="Must fail before and pass after. Repeatable.",
        ),
        click.option(
            "--run-dir", type=FOLDER, help="Where the evidence goes. Default: in the cache, outside the checkout."
        ),
    ]
    for option in reversed([*options, bench_options, json_option]):
        command = option(command)
    return command


def checks_for(repository: Path, **options: tuple[str, ...]) -> VerifySettings:
    """From the checkout's codebench.toml, which a patch therefore cannot change. Options replace its keys."""
    given = {name: value for name, value in options.items() if value}
    return load_config(find_config(repository)).verify.model_copy(update=given)


def run_once(command: str, repository: Path, task: Task, contestant: Contestant, bench: Bench, folder: Path) -> Record:
    build_verifier(task.verify, bench.registry)
    click.echo(f"sandbox: {bench.sandbox.name}", err=True)
    spec = TrialSpec(bench, Suite(command, repository), LoadedTask(task), contestant)
    redact = Redactor(contestant.secret_variables)
    info = new_run_info(folder.name, {}, [redact.deep(contestant.settings.public())], {})
    create_run(folder, info.model_copy(update={"plan": (redact.model(spec.planned()),)}))
    sink = Sink(new_trial_folder(folder, spec.planned().key), redact)
    record = with_folder(run_trial(spec, threading.Event(), sink), sink.folder)
    append_records(folder, [record])
    return record


def run_folder(chosen: Path | None) -> Path:
    return chosen.absolute() if chosen else cache_home() / "runs" / new_run_name()


def conclude(record: Record, folder: Path, commit: str, patch: bytes, as_json: bool, **more: Any) -> NoReturn:
    subject = {"commit": commit, "patch_sha256": hashlib.sha256(patch).hexdigest()}
    save_info(folder, load_run(folder).info.model_copy(update={"subject": subject}))
    write_reports(load_run(folder))
    if as_json:
        print_json({**record.model_dump(mode="json"), **subject, **more, "run": str(folder)})
    else:
        click.echo(printable("\n".join(_lines(record, more.get("patch_file"), folder))))
    sys.exit(EXIT_CODES[record.verdict])


def _lines(record: Record, patch_file: str | None, folder: Path) -> Iterator[str]:
    yield f"Verdict: {record.verdict} ({record.reason})" if record.reason else f"Verdict: {record.verdict}"
    if record.tests.total:
        yield f"Tests: {record.tests.passed}/{record.tests.total}"
    if record.limits.get("rounds", 1) != 1:
        yield f"Round: {record.round}"
    for name, tests in record.changes.items():
        yield f"{name.replace('_', ' ').capitalize()} ({len(tests)}):"
        yield from (f"  {test}" for test in tests[:50])
    if record.detail:
        yield record.detail
    if patch_file:
        yield f"Patch: {patch_file}"
    yield f"Evidence: {folder}"
