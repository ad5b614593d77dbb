"""The least that each piece of work can cost, and the parts of ours that are timed from inside. Called by run.py."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def humaneval(count, data):
    def check(row):
        code = f"{row['prompt']}{row['canonical_solution']}\n{row['test']}\ncheck({row['entry_point']})"
        return subprocess.run([sys.executable, "-I", "-c", code], capture_output=True).returncode == 0

    with gzip.open(data) as file, ThreadPoolExecutor(2) as pool:
        return sum(pool.map(check, map(json.loads, file)))


def evaluator(count, data):
    from human_eval.evaluation import evaluate_functional_correctness

    return round(count * evaluate_functional_correctness("samples.jsonl", [1], 2, 3.0, data)["pass@1"])


def files(count):
    def check():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.txt").write_text("done")
            return "done" in Path(folder, "a.txt").read_text()

    return sum(check() for _ in range(count))


def graded(count):
    def check(number):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "calc.py").write_text(f"X = {number}")
            Path(folder, "test_calc.py").write_text("from calc import X\ndef test_x(): assert X >= 0\n")
            env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
            return (
                subprocess.run(
                    [sys.executable, "-m", "pytest", "-q"], cwd=folder, env=env, capture_output=True
                ).returncode
                == 0
            )

    return sum(map(check, range(count)))


def copy(count):
    began = time.perf_counter()
    for _ in range(count):
        subprocess.run("cp -r big copy && rm -r copy", shell=True, check=True)
    print(f"seconds={time.perf_counter() - began}")
    return count


def trial(count):
    """With a real command as the agent, so that the workspace is really made on disk."""
    import threading

    from pytest_codebench.agents.lineup import Lineup
    from pytest_codebench.bench import Bench, TrialSpec
    from pytest_codebench.core.sink import Sink
    from pytest_codebench.tasks.model import Task
    from pytest_codebench.tasks.suite import LoadedTask, Suite
    from pytest_codebench.trial import run_trial

    bench = Bench(sandbox_name=os.environ.get("CODEBENCH_SANDBOX", "auto"), harmless=False)
    task = Task(prompt="echo new >> 7/7.txt", workspace="big", verify="file_contains:7/7.txt:new")
    spec = TrialSpec(
        bench, Suite("s", Path.cwd()), LoadedTask(task), Lineup(["command:sh"]).contestants(bench.registry)[0]
    )
    spec.planned(), bench.sandbox
    began = time.perf_counter()
    record = run_trial(spec, threading.Event(), Sink(Path(tempfile.mkdtemp(dir="."))))
    print(f"seconds={time.perf_counter() - began}")
    return int(record.verdict == "pass")


def importing(count):
    """As pytest itself imports it, through its assertion rewriter."""
    from importlib.metadata import EntryPoint

    import pytest

    load = EntryPoint.load

    def timed(entry):
        began, module = time.perf_counter(), load(entry)
        if entry.name == "codebench":
            spent.append(time.perf_counter() - began)
        return module

    EntryPoint.load, spent = timed, []
    code = pytest.main(["-qq", "test_own.py"])
    print(f"seconds={spent[0]}")
    return int(code == 0)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:]), "passed")
