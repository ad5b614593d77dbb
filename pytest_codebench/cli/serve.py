"""codebench serve"""

import os
import secrets
import socket
import subprocess
import sys
from pathlib import Path

import click

from ..core.errors import UsageError
from ..core.registry import Registry
from ..tasks.shipped import shipped_suites
from ..tasks.suite import load_suite, locate
from ._common import COUNT, FOLDER


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--suite",
    "names",
    multiple=True,
    metavar="NAME|PATH",
    help="Offer this suite. Repeatable. Default: the shipped ones.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="On 127.0.0.1. 0 takes a free one."
)
@click.option("--max-runs", type=COUNT, default=2, show_default=True, help="How many runs may go on at once.")
@click.option("--runs", type=FOLDER, default=".codebench/runs", show_default=True, help="Where run folders are.")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="--agent=NAME [PYTEST OPTIONS]")
def command(names: tuple[str, ...], port: int, max_runs: int, runs: Path, arguments: tuple[str, ...]) -> None:
    """Serve an HTTP API that runs benchmarks. All other options go to each run's pytest.

    Every request needs the bearer token: CODEBENCH_TOKEN, or else one that is made and printed.
    """
    try:
        import uvicorn

        from ..server.app import Service, make_app
    except ImportError as error:
        raise UsageError(f"{error.name} is not installed: install this package with its extra, [serve]") from None
    registry = Registry()
    paths = [locate(name, Path.cwd()) for name in names or sorted(shipped_suites(), key=lambda name: name != "smoke")]
    suites = {path: load_suite(path, registry) for path in paths}
    _try_options(arguments, paths[0])
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"cannot listen on port {port} ({error.strerror}); choose another with --port") from None
    click.echo(f"Serving on http://127.0.0.1:{listener.getsockname()[1]} (the API is described at /docs)")
    if not (token := os.environ.get("CODEBENCH_TOKEN", "").strip()):
        click.echo(f"Token: {(token := secrets.token_urlsafe(24))}")
    app = make_app(Service(suites, arguments, runs.absolute(), max_runs), token)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])


def _try_options(arguments: tuple[str, ...], suite: Path) -> None:
    """A mistake of the operator's shows now, not in the answer to someone's request."""
    argv = [sys.executable, "-m", "pytest", *arguments, f"--codebench-suite={suite}", "--setup-plan", "-qq"]
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode not in (0, 5):
        raise UsageError((done.stderr or done.stdout).strip().removeprefix("ERROR: ")[-2000:])
