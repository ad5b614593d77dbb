"""A user's folder, in which tests run the real `pytest` and `codebench` commands."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Outcome:
    code: int
    output: str
    stdout: str
    run: Path | None = None

    @property
    def lines(self):
        assert self.run, self.output
        return [json.loads(line) for line in (self.run / "results.jsonl").read_text().splitlines()]

    @property
    def records(self):
        """By task id, for runs with one trial a task."""
        return {record["task"]: record for record in self.lines}

    @property
    def record(self):
        assert len(self.lines) == 1, self.output
        return self.lines[0]

    @property
    def verdicts(self):
        return {task: (record["verdict"], record["reason"]) for task, record in self.records.items()}

    @property
    def summary(self):
        return json.loads((self.run / "summary.json").read_text())

    def file(self, record, name):
        return self.run / record["folder"] / name


class Project:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def tasks(self, *tasks, name="evals/all.task.json"):
        """Write tasks given as dicts. Each gets a prompt if it has none."""
        return self.write(name, json.dumps([{"prompt": "Do it.", **task} for task in tasks], indent=1))

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *who, *arguments], cwd=self.path, text=True).strip()

    def start(self, *arguments, env=None, module="pytest", python=sys.executable, **options):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        environment |= {"COLUMNS": "160", **(env or {})}
        argv = [python, "-m", module, *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(argv, **{"cwd": self.path, **pipes, **options}, env=environment, text=True)

    def pytest(self, *arguments, env=None, **options):
        return self._finish(lambda: self.start(*arguments, env=env, **options), arguments)

    def codebench(self, *arguments, env=None, **options):
        return self._finish(lambda: self.start(*arguments, env=env, module="pytest_codebench", **options), arguments)

    def _finish(self, start, arguments):
        before = set(self.path.glob(".codebench/runs/*/"))
        process = start()
        try:
            stdout, stderr = process.communicate()
        finally:
            process.kill()
        given = (str(word).partition("=")[2] for word in arguments if str(word).startswith(("--run-dir=", "--resume=")))
        runs = [*(self.path / name for name in given), *(set(self.path.glob(".codebench/runs/*/")) - before)]
        return Outcome(process.returncode, stdout + stderr, stdout, next(filter(Path.exists, runs), None))


SHELL = "--agent=command:sh -c {prompt}"
"""An agent that runs its prompt as a shell script."""


def writing(files):
    """A shell script that writes these files."""
    lines = (
        f"mkdir -p {shlex.quote(os.path.dirname(path) or '.')}; printf %s {shlex.quote(text)} > {shlex.quote(path)}"
        for path, text in files.items()
    )
    return "\n".join(lines)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
