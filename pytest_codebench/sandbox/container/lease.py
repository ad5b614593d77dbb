"""Containers and images that must not outlive us."""

import json
import secrets
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from ...core.errors import TrialError
from ...core.text import shorten

# It makes the thing itself, so there is no moment at which our death would leave it behind. Removal is tried again
# because an image can go only after its containers have.
_KEEPER = """
import json, os, subprocess, sys, time
make, undo = json.loads(sys.argv[1])
def run(argv):
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
try:
    done = run(make)
    os.write(1, json.dumps([done.returncode, done.stderr]).encode() + b"\\n")
    sys.stdin.read()
finally:
    for _ in range(0 if run(undo).returncode == 0 or done.returncode else 5):
        time.sleep(1)
        if run(undo).returncode == 0:
            break
"""


def new_name() -> str:
    return f"codebench-{secrets.token_hex(8)}"


class Lease:
    """Runs `make` now, and `undo` on release or when this process ends, SIGKILL included."""

    def __init__(self, make: Sequence[str], undo: Sequence[str], cwd: str | None = None) -> None:
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _KEEPER, json.dumps([make, undo])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=cwd,
            start_new_session=True,
        )
        assert self._keeper.stdout
        code, said = json.loads(self._keeper.stdout.readline() or '[1, "no reason given"]')
        if code:
            self.release()
            raise TrialError("runner", f"`{make[0]} {make[1]}` failed: {shorten(said.strip(), 1000)}")

    def release(self) -> None:
        if self._keeper.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.communicate(timeout=120)
