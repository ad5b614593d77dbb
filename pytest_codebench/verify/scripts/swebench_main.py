"""Runs a SWE-bench row's tests, and reports each on a private pipe, in lines that start with a secret word.

It is sent as text to the project's own interpreter, so it must work with Python 3.6 and pytest 3.
"""

import importlib
import json
import os
import runpy
import sys
import traceback
import unittest
from contextlib import suppress
from typing import Any

JOB = json.load(sys.stdin) if __name__ == "__main__" else {}
OUTCOMES = {"addSuccess": "passed", "addExpectedFailure": "passed", "addSkip": "skipped"}
OUTCOMES.update(dict.fromkeys(("addError", "addFailure", "addSubTest"), "failed"))


def say(name: str, outcome: str, why: str = "") -> None:
    os.write(JOB["pipe"], f"\n{JOB['word']}{json.dumps([name, outcome, why[:1000]])}\n".encode())


def cause(error: Any) -> str:
    return "".join(traceback.format_exception_only(type(error), error))


class Reporter:
    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = str(report.longrepr).splitlines()
            say("", "failed", "\n".join(line[1:].strip() for line in lines if line.startswith("E ")))

    def pytest_runtest_logreport(self, report: Any) -> None:
        # SWE-bench lists expected failures among the passes. Only the test's own mark can declare one.
        declared = hasattr(report, "wasxfail") and "xfail" in report.keywords and not report.failed
        if report.when == "call" or not report.passed:
            crash = getattr(report.longrepr, "reprcrash", None)
            say(report.nodeid, "passed" if declared else report.outcome, crash.message if crash else "")


def run_pytest() -> None:
    options = ["--continue-on-collection-errors", "--maxfail=0", "--tb=short", "-pno:randomly", "-pno:codebench"]
    importlib.import_module("pytest").main(["-q", *options, *JOB["files"]], plugins=[Reporter()])


def watch(method: str, outcome: str) -> None:
    original = getattr(unittest.TestResult, method)

    def watched(self: Any, test: Any, *rest: Any) -> None:
        error = next((each[1] for each in rest if isinstance(each, tuple)), None)
        if error or method != "addSubTest":
            place, _, name = test.id().rpartition(".")
            # Unittest's way to write a name changed in Python 3.11, and a docstring is printed in its place.
            for each in {f"{name} ({place})", f"{name} ({test.id()})", test.shortDescription() or test.id()}:
                say("" if "_FailedTest" in place else each, outcome, cause(error) if error else "")
        original(self, test, *rest)

    setattr(unittest.TestResult, method, watched)


def run_django() -> None:
    for method, outcome in OUTCOMES.items():
        watch(method, outcome)
    labels = [module_of(file.partition("tests/")[2]) for file in JOB["files"]]
    sys.path.insert(0, os.path.abspath("tests"))
    sys.argv = ["runtests.py", "--settings=test_sqlite", "--parallel=1", *labels]
    runpy.run_path(os.path.abspath("tests/runtests.py"), run_name="__main__")


def run_functions() -> None:
    """SymPy's tests are plain functions, and its images have no pytest."""
    for file in JOB["files"]:
        for name, test in list(vars(importlib.import_module(module_of(file))).items()):
            if name.startswith("test_") and callable(test):
                try:
                    test()
                    say(name, "passed")
                except Exception as error:
                    say(name, "failed", cause(error))


def module_of(file: str) -> str:
    return file[: -len(".py")].replace("/__init__", "").replace("/", ".")


def main() -> None:
    JOB["pipe"] = os.dup(1)
    os.dup2(2, 1)
    sys.path += JOB["fallback_sites"]
    say("", "passed")
    searched = (*os.environ["PYTHONPATH"].split(os.pathsep), ".", "src")
    sys.path[:0] = folders = [os.path.abspath(folder) for folder in searched if os.path.isdir(folder)]
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    try:
        globals()[f"run_{JOB['runner']}"]()
    except BaseException as error:
        if not isinstance(error, SystemExit):
            traceback.print_exc()
            say("", "failed", cause(error))
    with suppress(Exception):
        sys.stdout.flush()
    os._exit(0)  # Threads and exit handlers of the solution get no say.


if __name__ == "__main__":
    main()
