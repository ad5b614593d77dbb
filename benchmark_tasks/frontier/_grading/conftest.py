"""The solution runs in processes of its own, which see neither these files nor pytest's environment."""

import contextlib
import json
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PATIENCE_SECONDS = 30
SERVE = (HERE / "serve.py").read_text(encoding="utf-8")

# A project that turns on --doctest-modules would have pytest import these, and the solution with them.
collect_ignore = ["driver.py", "serve.py"]


def fail(message):
    pytest.fail(message, pytrace=False)


def start_python(*arguments, **options):
    env = {"PATH": os.defpath, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONPATH": "src"}
    return subprocess.Popen([sys.executable, "-S", "-B", *arguments], cwd=HERE.parent, env=env, **options)


class Candidate:
    """Calls the functions of the task's driver.py, in a process that starts on demand. Only JSON passes."""

    def __init__(self, driver):
        self.driver, self.process, self.cannot_start = driver, None, ""

    def call(self, function, *arguments, answer=None):
        """`answer` is given the arguments of each `ask` that the driver makes meanwhile."""
        if not self.process and not self.cannot_start:
            self.process = start_python("-c", SERVE, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.cannot_start = self._exchange(self.driver, None).get("error")
        reply = {"error": self.cannot_start} if self.cannot_start else self._exchange([function, arguments], answer)
        if "result" not in reply:
            fail(f"the solution failed:\n{str(reply.get('error'))[-1500:]}")
        return reply["result"]

    def _exchange(self, request, answer):
        try:
            self._send(request)
            while "ask" in (reply := self._receive()):
                self._send(answer(*reply["ask"]))
        except BaseException:
            self.close()
            raise
        return reply

    def close(self):
        """The next call starts a new process."""
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def _send(self, value):
        with contextlib.suppress(BrokenPipeError):  # The next read says that it has ended.
            self.process.stdin.write(json.dumps(value).encode() + b"\n")
            self.process.stdin.flush()

    def _receive(self):
        in_time = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
        if in_time and (line := self.process.stdout.readline()):
            return json.loads(line)
        self.close()
        return {"error": "its process ended" if in_time else f"it gave no answer in {PATIENCE_SECONDS} s"}


@pytest.fixture(scope="session")
def hidden_files():
    """The text of this folder's files, which are off the disk until the last test has ended."""
    files = {path: path.read_bytes() for path in HERE.rglob("*") if path.is_file()}
    for path in files:
        path.unlink()
    yield {path.name: data.decode(errors="replace") for path, data in files.items()}
    for path, data in files.items():
        path.write_bytes(data)


@pytest.fixture(scope="session")
def python(hidden_files):
    """Starts one of the solution's scripts."""
    return start_python


@pytest.fixture(scope="session")
def candidate(hidden_files):
    with contextlib.closing(Candidate(hidden_files["driver.py"])) as candidate:
        yield candidate


@pytest.fixture(scope="session")
def other_candidate(hidden_files):
    with contextlib.closing(Candidate(hidden_files["driver.py"])) as candidate:
        yield candidate


@pytest.fixture(scope="session")
def replay(candidate):
    """Has the driver's `run` take the steps, and compares each outcome with the model's."""

    def compare(steps, expected, *settings):
        outcomes = candidate.call("run", steps, *settings)
        assert len(outcomes) == len(steps)
        for number, (outcome, right) in enumerate(zip(outcomes, json.loads(json.dumps(expected)), strict=True)):
            if outcome != right:
                fail(f"step {number + 1}, {steps[number]}, wrongly gave {str(outcome)[:600]}")

    return compare
