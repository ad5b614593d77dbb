"""codebench regrade"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from ..authoring.regrade import Regrading
from ..bench import Bench, Settings
from ..core.errors import UsageError
from ..core.process import core_count
from ..core.record import Planned
from ..core.text import printable
from ..reports.files import write_reports
from ..runs.folder import Run, append_records, create_run, load_run, new_run_name, save_info
from ..runs.summary import summarize
from ..tasks.suite import Suite, load_suite, locate
from ._common import EXISTING_FOLDER, FOLDER, bench_options, json_option, print_json, run_text


@click.command()
@click.argument("run_folder", metavar="RUN", type=EXISTING_FOLDER)
@click.option("--suite", "moved", multiple=True, metavar="PATH", help="Where a suite of the run is now. Repeatable.")
@click.option("--output", type=FOLDER, help="The new run folder. Default: beside RUN.")
@bench_options
@json_option
def command(
    run_folder: Path, moved: tuple[str, ...], output: Path | None, sandbox: str, time_factor: float, as_json: bool
) -> None:
    """Grade a run's saved work again with the tasks as they are now, and no model call. RUN is left as it is.

    Exits 1 if any trial does not pass.
    """
    run = load_run(run_folder.absolute())
    output = (output or run.path.with_name(f"{run.path.name}-regraded-{new_run_name()[-4:]}")).absolute()
    harmless = all(record.sandbox == "local" for record in run.records)
    bench = Bench(sandbox_name=sandbox, harmless=harmless, settings=Settings(time_factor=time_factor))
    bench.hidden += (run.path, output)
    click.echo(f"sandbox: {bench.sandbox.name}", err=True)
    regrading = Regrading(run, _suites(run, moved, bench), bench, output)
    create_run(output, run.info.model_copy(update={"id": output.name}))
    with (
        ThreadPoolExecutor(core_count()) as pool,
        click.progressbar(length=len(run.records), label="Regrading", file=sys.stderr) as bar,
    ):
        try:
            for record in pool.map(regrading.regraded, run.records):
                append_records(output, [record])
                bar.update(1)
        finally:
            regrading.cancel.set()
    new = load_run(output)
    save_info(output, new.info.model_copy(update={"plan": tuple(Planned(**dict(each)) for each in new.plan)}))
    write_reports(new := load_run(output))
    _show(run, new, as_json)
    sys.exit(any(record.verdict not in ("pass", "skipped") for record in new.records))


def _suites(run: Run, moved: tuple[str, ...], bench: Bench) -> dict[str, Suite]:
    given = [load_suite(locate(path, Path.cwd()), bench.registry) for path in moved]
    found = {suite.name: suite for suite in given}
    if len(given) == len(run.info.suites) == 1:
        found = dict.fromkeys(run.info.suites, given[0])
    if not run.info.suites:
        raise UsageError(f"{run.path} names no suite, so there is nothing to grade its work against")
    for name in {record.suite for record in run.records} & run.info.suites.keys() - found.keys():
        try:
            found[name] = load_suite(locate(run.info.suites[name].source, Path.cwd()), bench.registry)
        except UsageError as error:
            raise UsageError(f"cannot load the suite '{name}' (if it has moved, give --suite=PATH): {error}") from None
    return {name: replace(suite, name=name) for name, suite in found.items()}


def _show(old: Run, new: Run, as_json: bool) -> None:
    earlier = {record.key: record for record in old.records}
    changed = []
    for now in new.records:
        then = earlier[now.key]
        if (then.verdict, then.score) != (now.verdict, now.score):
            verdicts = {"before": then.verdict, "after": now.verdict}
            changed.append({**now.key._asdict(), **verdicts, "score_before": then.score, "score_after": now.score})
    if as_json:
        print_json({**summarize(new).model_dump(mode="json"), "run": str(new.path), "changed": changed})
        return
    click.echo(run_text(new))
    for each in changed:
        click.echo(printable("changed: {suite}/{task} ({agent}): {before} -> {after}".format(**each)))
    click.echo(f"{len(changed)} of {len(new.records)} results changed. Results: {new.path}")
