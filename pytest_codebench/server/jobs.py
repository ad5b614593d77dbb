"""A benchmark run as a pytest subprocess, followed through the files that it writes."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

from ..core.process import kill_family
from ..core.storage import remove_tree
from ..core.text import Redactor, printable, shorten
from ..runs.folder import RESULTS, STARTED_FILE, load_run
from ..runs.summary import summarize

Event = tuple[str, dict[str, Any]]

HEARTBEAT = 5.0
_POLL = 0.1
# Its stdin closes when the server ends, however that happens.
_PYTEST_WHILE_WE_LIVE = """
import os, runpy, signal, threading

def end_with(pipe):
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)

threading.Thread(target=end_with, args=[os.dup(0)], daemon=True).start()
runpy.run_module("pytest", run_name="__main__", alter_sys=True)
"""


def described(folder: Path) -> dict[str, Any]:
    run = load_run(folder)
    records = [record.model_dump(mode="json") for record in run.records]
    return {"id": folder.name, "summary": summarize(run).model_dump(mode="json"), "records": records}


class Job:
    def __init__(self, arguments: Sequence[str], folder: Path) -> None:
        self.folder = folder
        self._scratch = Path(tempfile.mkdtemp(prefix="codebench-job-"))
        self._read: dict[Path, int] = {}
        self._stopping = False
        env = {name: value for name, value in os.environ.items() if name != "CODEBENCH_TOKEN"}
        pytest = [sys.executable, "-c", _PYTEST_WHILE_WE_LIVE]
        with (self._scratch / "output").open("wb") as output:
            self._process = subprocess.Popen(
                [*pytest, "-q", "--tb=no", *arguments, f"--codebench-run-dir={folder}"],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env={**env, STARTED_FILE: str(self._scratch / "started")},
            )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    async def events(self) -> AsyncIterator[Event | None]:
        """None is a moment in which nothing happened. The last event is `done` or `error`."""
        while True:
            running = self.running
            done = self._new_lines(self.folder / RESULTS)  # Read first: a trial that is done has surely started.
            for line in self._new_lines(self._scratch / "started"):
                yield "task-start", line
            for line in done:
                yield "task-done", line
            if not running:
                break
            yield None
            await asyncio.sleep(_POLL)
        code = self._process.returncode
        if code in (0, 1) and (self.folder / "summary.json").exists():
            yield "done", {**await asyncio.to_thread(described, self.folder), "exitCode": code}
        else:
            said = Redactor()((self._scratch / "output").read_text(encoding="utf-8", errors="replace"))
            yield "error", {"detail": printable(shorten(said.strip(), 2000)), "exitCode": code}

    def _new_lines(self, path: Path) -> list[dict[str, Any]]:
        if not path.exists():
            return []
        with path.open("rb") as file:
            file.seek(self._read.get(path, 0))
            *lines, unfinished = file.read().split(b"\n")
            self._read[path] = file.tell() - len(unfinished)
        return [json.loads(line) for line in lines]

    def stop(self) -> None:
        """End the run if it is still going, as Ctrl-C would, and clean up. Does not block."""
        if not self._stopping:
            self._stopping = True
            threading.Thread(target=self._stop).start()

    def _stop(self) -> None:
        self._process.send_signal(signal.SIGTERM)
        try:
            self._process.wait(30)
        except subprocess.TimeoutExpired:
            kill_family(self._process)
        self._process.communicate()
        remove_tree(self._scratch)
