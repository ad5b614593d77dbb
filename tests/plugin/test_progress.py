import os
import re
import sys
from contextlib import suppress

import pyte
import pytest

from pytest_codebench.plugin.progress import Progress

TASKS = [
    {"id": name, "verify": ["file_exists:a"], "solution": {"files": {"a": ""}}} for name in ("one", "two", "three")
]
EAGER = """
    import time
    import pytest
    from pytest_codebench.plugin.progress import Progress

    Progress.LIVE_AFTER = Progress.LOG_EVERY = 0
    Progress.TICK = 0.01

    @pytest.fixture(autouse=True)
    def slow():
        time.sleep(0.2)
"""


@pytest.fixture
def arguments(project):
    project.tasks(*TASKS)
    project.write("conftest.py", EAGER)
    return ["--agent=reference", "evals"]


def test_the_status_has_done_running_spent_and_time_left():
    progress = Progress(lambda: 10, lambda: 3)
    progress.done, progress.passed, progress.tokens = 2, 1, 5000
    progress.began -= 600
    assert re.fullmatch(
        r".* 2/10 done \(1 passed\), 3 running, 5.0k tokens spent, 10m0.s so far, about 40m.* left", progress.status()
    )
    progress.cost, progress.unpriced = 1.5, True
    assert "at least $1.50 spent" in progress.status()


@pytest.mark.parametrize("options", [["-v"], ["-n2"]])
def test_a_log_gets_whole_lines(project, arguments, options):
    output = project.pytest(*arguments, *options).output
    lines = [line for line in output.splitlines() if " done (" in line]
    assert [line[:30] for line in lines] == ["codebench: 1/3 done (1 passed)", "codebench: 2/3 done (2 passed)"]
    assert all(line.endswith(" left") for line in lines)
    assert "\x1b" not in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_status_and_keeps_no_trace_of_it(project, arguments):
    ours, theirs = os.openpty()
    process = project.start(*arguments, env={"TERM": "xterm", "CI": "", "COLUMNS": "80"}, stdout=theirs)
    os.close(theirs)
    screen = pyte.HistoryScreen(80, 5)  # So low that the cursor is on the last row, where writing below it scrolls.
    stream, seen = pyte.ByteStream(screen), set()
    with process, open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(4096):
            for line in chunk.splitlines(keepends=True):
                stream.feed(line)
                seen.update(screen.display)
    rows = ["".join(row[x].data for x in range(80)) for row in screen.history.top] + screen.display
    assert any(row.startswith("codebench: 1/3 done (1 passed), 1 running") for row in seen)
    assert not [row for row in rows if " done " in row or "so far" in row]
    assert [row for row in rows if re.fullmatch(r"evals/all.task.json \.\.\. +\[100%\] *", row)]
