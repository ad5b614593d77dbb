"""codebench doctor"""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from ..agents.lineup import Lineup
from ..authoring.doctor import LONGEST_REPLY, Finding, agents, machine, suite_needs
from ..bench import Bench, Settings
from ..core.config import find_config, load_config
from ..core.text import Redactor, printable
from ..tasks.suite import load_suite, locate
from ._common import bench_options, json_option, print_json


@click.command()
@click.option(
    "--agent",
    multiple=True,
    metavar="NAME[@MODEL]",
    help="Also try this agent. Its model is asked to write one small file, which costs a few cents.",
)
@click.option("--model", multiple=True)
@click.option("--base-url", metavar="URL")
@click.option("--agent-option", multiple=True, metavar="KEY=VALUE")
@click.option("--suite", multiple=True, metavar="NAME|PATH", help="Also check what this suite needs.")
@bench_options
@json_option
def command(
    agent: tuple[str, ...],
    model: tuple[str, ...],
    base_url: str | None,
    agent_option: tuple[str, ...],
    suite: tuple[str, ...],
    sandbox: str,
    time_factor: float,
    as_json: bool,
) -> None:
    """Check the sandboxes, toolchains, agents and keys. Exits 1, and says what to do, if a run could not start."""
    load_config(find_config(Path.cwd()))
    bench = Bench(
        sandbox_name=sandbox, settings=Settings(max_tokens=LONGEST_REPLY, time_factor=time_factor, retry_errors=0)
    )
    contestants = Lineup(agent, model, base_url, agent_option).contestants(bench.registry)
    suites = [load_suite(locate(name, Path.cwd()), bench.registry) for name in suite]
    bench.harmless = bool(contestants) and all(each.traits.free for each in contestants)
    redact = Redactor(name for each in contestants for name in each.secret_variables)
    found: list[Finding] = []

    def findings() -> Iterator[Finding]:
        yield from machine(bench)
        if not any(each.status == "problem" for each in found):
            yield from (finding for each in suites for finding in suite_needs(bench, each))
            yield from agents(bench, contestants, lambda line: click.echo(printable(redact(line)), err=as_json))

    for finding in findings():
        found.append(finding := Finding(*redact.deep(finding)))
        status = finding.status.upper() if finding.status == "problem" else finding.status
        click.echo(printable(f"{status:8}{finding.topic:10}{finding.name:19} {finding.detail}"), err=as_json)
    problems = sum(each.status == "problem" for each in found)
    if as_json:
        print_json({"ok": not problems, "findings": [each._asdict() for each in found]})
    else:
        click.echo("A run could not start: see the lines marked PROBLEM." if problems else "A run can start.")
    sys.exit(bool(problems))
