"""How long the reports take: python tests/perf/reports.py 1 1000 10000

Each size is measured in a new process, so imports count. The first run ever also compiles the templates.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import jinja2  # noqa: F401 (pytest-html has already imported it in every pytest)
from sample_runs import results, saved, trajectory

import pytest_codebench.runs.gates  # noqa: F401 (and the plugin this)
from pytest_codebench.runs.folder import load_run

FILES = {
    "changes.diff": "@@ -1,2 +1,2 @@\n-old line\n+new line\n the same line\n" * 20,
    "verify.log": "a line of the log\n" * 100,
    "trajectory.json": {"steps": trajectory("run the tests", result="a line of output\n" * 40)["steps"] * 8},
}


def report(run):
    from pytest_codebench.reports import files, terminal

    terminal.render(run, width=120, color=True)
    files.write_reports(run)


def measure(folder):
    run, began = load_run(folder), time.process_time()
    report(run)
    seconds = time.process_time() - began
    tracemalloc.start()
    report(run)
    peak, page = tracemalloc.get_traced_memory()[1], (folder / "report.html").stat().st_size
    print(f"{len(run.records):6} trials: {seconds:.3f} s of CPU, {peak / 1e6:.0f} MB, a page of {page / 1e6:.2f} MB")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        if not argument.isdigit():
            measure(Path(argument))
            continue
        with tempfile.TemporaryDirectory() as folder:
            pattern = ("PPF" * int(argument))[: int(argument)]
            saved(Path(folder), results(pattern, kind="bugfix", tags=("python", "http"), turns=8), files=FILES)
            subprocess.run([sys.executable, __file__, folder], check=True)
