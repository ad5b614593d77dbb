"""Measures us beside Inspect AI and the floor: python tests/perf/run.py [--humaneval=FILE] [--runs=N] [CASE...]

Needs the extra `inspect` and PyPI `openai`; OpenAI's evaluator (PyPI `human-eval`) is measured too if it is installed.
Every run's result is checked, so a fast wrong answer stops the benchmark. The case `vitest` needs npm and its registry.
"""

import argparse
import gzip
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "support"))

from model_server import ModelServer, Say  # noqa: E402

PASSED_ON = ("PATH", "LANG", "NPM_CONFIG_", "NODE_EXTRA_CA_CERTS", "CODEBENCH_SANDBOX")
SHELL = "--agent=command:sh -c {prompt}"


def measure(python, argv, wanted, folder, *, memory=False):
    """Seconds, or the peak of the process tree's memory in MB (shared pages counted once). Watching that takes time."""
    env = {name: value for name, value in os.environ.items() if name.upper().startswith(PASSED_ON)}
    env |= {"HOME": str(folder), "LOCAL_API_KEY": "dummy"}
    samples, ended = [0, 0], threading.Event()

    def watch():
        while memory and not ended.wait(0.1):
            with suppress(psutil.Error):
                samples.append(sum(each.memory_full_info().pss for each in [top, *top.children(recursive=True)]))

    with tempfile.TemporaryFile("w+") as output:
        os.sync()  # Or this run would pay for writing out the files of the one before.
        began = time.perf_counter()
        top = psutil.Popen([python, *map(str, argv)], cwd=folder, env=env, stdout=output, stderr=output)
        threading.Thread(target=watch, daemon=True).start()
        os.waitid(os.P_PID, top.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - began
        ended.set()
        top.wait()
        output.seek(0)
        if wanted not in (said := output.read()):
            sys.exit(f"{argv} did not print {wanted!r}:\n{said[-3000:]}")
    if memory:  # Two samples in a row must reach it: between vfork and exec, a child shows all its parent's memory.
        return max(map(min, samples, samples[1:])) / 2**20
    # A script that times only part of itself says so.
    return float(said.partition("seconds=")[2].split()[0]) if "seconds=" in said else seconds


def ours(count, *options):
    return ["-m", "pytest", "-q", "-p", "no:cacheprovider", *options], f"{count} passed"


def peer(script, case, count, *arguments):
    return [HERE / script, case, count, *arguments], f"{count} passed"


def suite(folder, name, tasks):
    (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(task)}\n" for task in tasks))
    return f"--suite={name}.jsonl"


def file_tasks(count):
    solved = {"solution": {"files": {"a.txt": "done"}}, "verify": "file_contains:a.txt:done"}
    return ({"id": f"t{n}", "prompt": f"Write done to a.txt ({n}).", **solved} for n in range(count))


def slow_model():
    write = Say(calls=[("write_file", {"path": "a.txt", "content": "done"})], delay=1)
    return ModelServer(lambda request: write if request.turn < 4 else Say("Done.", delay=1)).url


def waiting(folder, options):
    """256 tasks, five 1 s replies each, 64 at a time. The ideal is 20 s."""
    url = slow_model()
    run = ours(256, "--agent=openai@m", f"--base-url={url}", "--concurrency=64", suite(folder, "w", file_tasks(256)))
    return {"ours": run, "inspect": peer("with_inspect.py", "waiting", 256, url)}


def fleet(folder, options):
    """512 such tasks on two remote workers of 64 each, under one budget. The ideal is 20 s."""
    tasks = suite(folder, "w2", file_tasks(512))
    workers = ("-d", f"--tx=2*popen//chdir={folder}", "--concurrency=64", "--max-requests=2560")
    return {"ours": ours(512, "--agent=openai@m", f"--base-url={slow_model()}", tasks, *workers)}


def humaneval(folder, options):
    """164 HumanEval references, 2 at a time."""
    if not options.humaneval:
        return {}
    data = options.humaneval.absolute()
    found = {
        "ours": ours(164, "--agent=reference", f"--suite={data}", "--concurrency=2"),
        "inspect": peer("with_inspect.py", "humaneval", 164, data),
        "floor": peer("floors.py", "humaneval", 164, data),
    }
    if importlib.util.find_spec("human_eval"):
        rows = map(json.loads, gzip.decompress(data.read_bytes()).splitlines())
        suite(folder, "samples", ({"task_id": row["task_id"], "completion": row["canonical_solution"]} for row in rows))
        found["openai"] = peer("floors.py", "evaluator", 164, data)
    return found


def files(folder, options):
    """1,000 tasks of one file check, and ours again with 10,000."""
    return {
        "ours": ours(1000, "--agent=reference", suite(folder, "f", file_tasks(1000))),
        "inspect": peer("with_inspect.py", "files", 1000),
        "floor": peer("floors.py", "files", 1000),
        "ours x10": ours(10_000, "--agent=reference", suite(folder, "g", file_tasks(10_000))),
    }


def graded(folder, options):
    """200 small tasks graded by pytest, one at a time, with the expected ids cached by the first round."""
    tests = {"files": {"test_calc.py": "from calc import X\ndef test_x(): assert X >= 0\n"}}
    tasks = (
        {
            "id": f"t{n}",
            "prompt": "-",
            "checks": tests,
            "solution": {"files": {"calc.py": f"X = {n}"}},
            "verify": "pytest",
        }
        for n in range(200)
    )
    return {
        "ours": ours(200, "--agent=reference", suite(folder, "p", tasks)),
        "floor": peer("floors.py", "graded", 200),
    }


def many_files(folder, count):
    for n in range(count):
        (folder / "big" / str(n % 100)).mkdir(parents=True, exist_ok=True)
        (folder / "big" / str(n % 100) / f"{n}.txt").write_text(f"line {n}\n" * 200)


def workspace(folder, options):
    """A first trial in 5,000 files with one changed, against cp -r and rm -r."""
    many_files(folder, 5000)
    return {"ours": peer("floors.py", "trial", 1), "floor": peer("floors.py", "copy", 1)}


def large(folder, options):
    """Ten trials of one command and one pytest check, with 10,000 files and without; ten times cp -r and rm -r."""
    many_files(folder, 10_000)
    checks = {"files": {"tests/test_calc.py": "from calc import X\ndef test_x(): assert X == 1\n"}}
    task = {"id": "t", "prompt": "echo X = 1 > calc.py", "checks": checks, "verify": {"pytest": "tests"}}
    task["solution"] = {"files": {"calc.py": "X = 1"}}
    return {
        "ours": ours(10, SHELL, "--repeat=10", suite(folder, "with", [task | {"workspace": "big"}])),
        "without": ours(10, SHELL, "--repeat=10", suite(folder, "without", [task])),
        "floor": peer("floors.py", "copy", 10),
    }


def vitest(folder, options):
    """41 trials and 1 in an installed Vitest project, with a look at it for a test run; 40 times cp -r and rm -r."""
    (project := folder / "big").mkdir()
    (project / "package.json").write_text('{"type": "module", "devDependencies": {"vitest": "^3"}}')
    (project / "sum.test.js").write_text('import {test} from "vitest"; import "./sum.js"; test("loads", () => {})')
    subprocess.run(["npm", "install", "--silent"], cwd=project, check=True)
    if (settings := Path.home() / ".npmrc").exists():
        (folder / ".npmrc").symlink_to(settings)
    given = {name: (project / name).read_text() for name in ("package.json", "package-lock.json", "sum.test.js")}
    task = {"id": "t", "prompt": "echo > sum.js", "workspace": {"files": given}}
    task["install"] = {"run": ["npm ci"], "inputs": ["package*.json"]}
    real = task | {"verify": "command_exit_0:npx vitest run"}
    look = task | {"verify": "command_exit_0:test -e sum.js -a -x node_modules/.bin/vitest"}
    return {
        "ours": ours(41, SHELL, "--repeat=41", suite(folder, "look", [look])),
        "first": ours(1, SHELL, "--suite=look.jsonl"),
        "real": ours(1, SHELL, suite(folder, "real", [real])),
        "floor": peer("floors.py", "copy", 40),
    }


def limited(folder, options):
    """--limit=5 on 50,000 tasks."""
    return {"ours": ours(5, "--agent=reference", "--limit=5", suite(folder, "l", file_tasks(50_000)))}


def idle(folder, options):
    """Importing our plugin in a pytest run that uses no benchmark."""
    (folder / "test_own.py").write_text("def test_own(): pass")
    return {"ours": peer("floors.py", "importing", 1)}


def main():
    cases = {
        case.__name__: case
        for case in (waiting, fleet, humaneval, files, graded, workspace, large, vitest, limited, idle)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases), metavar="|".join(cases))
    parser.add_argument("--humaneval", type=Path, help="HumanEval.jsonl.gz; without it that case is left out")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", action="append", help="a contender to run, for tuning")
    parser.add_argument("--beside", help="the Python of an environment with another version of ours, to run it too")
    options = parser.parse_args()
    for name in options.cases:
        with tempfile.TemporaryDirectory() as temp:
            runs = cases[name](Path(temp), options)
            contenders = {who: (sys.executable, *run) for who, run in runs.items() if who in (options.only or runs)}
            if options.beside and runs:
                contenders["beside"] = (options.beside, *runs["ours"])
            # A first round measures the memory. All go in turns, so that a slow moment of the machine hits them alike.
            memory, *rounds = [
                {who: measure(*run, Path(temp), memory=not turn) for who, run in contenders.items()}
                for turn in range(1 + options.runs)
            ]
        times = {who: sorted(each[who] for each in rounds) for who in contenders}
        medians = {who: statistics.median(each) for who, each in times.items()}
        print(f"{name}: {cases[name].__doc__}")
        for who, seconds in medians.items():
            ratio, spread = seconds / next(iter(medians.values())), f"{times[who][0]:.4g} to {times[who][-1]:.4g} s"
            print(f"  {who:9}{seconds:9.4g} s{memory[who]:6.0f} MB{ratio:8.2f} x our time  ({spread})", flush=True)


if __name__ == "__main__":
    main()
