"""codebench validate"""

import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import click

from ..authoring.validate import Proof, lock_problem, prove, write_lock
from ..bench import Bench, Settings
from ..core.errors import unknown
from ..core.process import core_count
from ..core.text import printable
from ..tasks.suite import LoadedTask, Suite, load_suite, locate
from ..verify.build import check_tasks
from ._common import bench_options, json_option, print_json


@click.command()
@click.argument("suites", nargs=-1, required=True, metavar="SUITE...")
@click.option("--task", "only", multiple=True, metavar="ID", help="Prove only this task. Repeatable.")
@click.option("--repeat", type=click.IntRange(1), default=3, show_default=True, help="Runs of each reference.")
@click.option("--lock", is_flag=True, help="Write the expected tests of the sound tasks to suite.lock.json.")
@bench_options
@json_option
def command(
    suites: tuple[str, ...],
    only: tuple[str, ...],
    repeat: int,
    lock: bool,
    sandbox: str,
    time_factor: float,
    as_json: bool,
) -> None:
    """Prove tasks with no model. Exits 1 if any is unsound.

    The reference must pass every time. Doing nothing, repeating the prompt, each wrong solution, tampering and the
    built-in cheats must all fail.
    """
    bench = Bench(sandbox_name=sandbox, settings=Settings(time_factor=time_factor))
    loaded = [load_suite(locate(name, Path.cwd()), bench.registry) for name in suites]
    for suite in loaded:
        check_tasks(suite.tasks, bench.registry)
    known = [each.task.id for suite in loaded for each in suite.tasks]
    if stray := [name for name in only if name not in known]:
        raise unknown("task", stray[0], known)
    click.echo(f"sandbox: {bench.sandbox.name}", err=True)
    results = []
    for suite in loaded:
        tasks = [each for each in suite.tasks if not only or each.task.id in only]
        proofs = _prove_all(suite, tasks, bench, repeat, check_lock=not lock, to_stderr=as_json)
        if lock and any(proof.expected for proof in proofs):
            write_lock(suite, proofs)
        results += [{"suite": suite.name, "sound": proof.sound, **asdict(proof)} for proof in proofs]
    sound = sum(bool(result["sound"]) for result in results)
    if as_json:
        print_json({"sound": sound == len(results), "tasks": results})
    else:
        click.echo(f"{sound} of {len(results)} tasks are sound")
    sys.exit(sound < len(results))


def _prove_all(
    suite: Suite, tasks: list[LoadedTask], bench: Bench, repeat: int, *, check_lock: bool, to_stderr: bool
) -> list[Proof]:
    cancel, proofs = threading.Event(), []
    with ThreadPoolExecutor(core_count()) as pool:
        try:
            for loaded, proof in zip(
                tasks, pool.map(lambda each: prove(suite, each, bench, repeat, cancel), tasks), strict=True
            ):
                if check_lock and (problem := lock_problem(suite, loaded, proof)):
                    proof.problems.append(problem)
                click.echo(printable(_described(suite, proof)), err=to_stderr)
                proofs.append(proof)
        finally:
            cancel.set()
    return proofs


def _described(suite: Suite, proof: Proof) -> str:
    tests = f"{len(proof.expected)} expected tests, " if proof.expected else ""
    head = f"sound    {suite.name}/{proof.task} ({tests}{proof.refuted} wrong attempts fail)"
    lines = [*proof.problems, *(f"note: {note}" for note in proof.notes)]
    return "\n".join(
        [head if proof.sound else f"UNSOUND  {suite.name}/{proof.task}", *(textwrap.indent(x, " " * 11) for x in lines)]
    )
