"""Runs the graded pytest, and reports each test on a private pipe, in lines that start with a secret word."""

import gc
import json
import os
import sys
from collections.abc import Generator
from contextlib import suppress
from typing import Any

JOB = json.load(sys.stdin) if __name__ == "__main__" else {}
SEARCHED = (*os.environ.get("PYTHONPATH", "").split(os.pathsep), ".", "src")
FOLDERS = [os.path.abspath(folder) for folder in SEARCHED if os.path.isdir(folder)]
sys.path += JOB.get("fallback_sites", ())
if JOB:
    gc.disable()  # pytest's own start makes no garbage worth looking for. This ends before the workspace's code runs.

import pytest  # noqa: E402


def must_fail() -> None:
    assert sys.maxsize < 0


def must_fail_to_raise() -> None:
    with pytest.raises(KeyError):
        pass


def must_fail_in_unittest() -> None:
    unittest = sys.modules["unittest"]
    case = type("Case", (unittest.TestCase,), {"runTest": lambda self: self.assertEqual(1, 2)})()
    case.run(result := unittest.TestResult())
    assert result.wasSuccessful()


def cause(report: Any) -> str:
    """The error without the test's source, which an agent may not see."""
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    if crash := getattr(report.longrepr, "reprcrash", None):
        return str(crash.message)[:1000]
    lines = str(report.longrepr).splitlines() or [""]
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-1:])[-1000:]


class Reporter:
    def __init__(self, word: str) -> None:
        self.word = word
        self.pipe = open(os.dup(1), "w", encoding="ascii")  # noqa: SIM115
        os.dup2(2, 1)
        self.canaries: set[str] = set()
        self.running: dict[str, list[Any]] = {}

    def say(self, *fields: Any) -> None:
        self.pipe.write(f"\n{self.word}{json.dumps(fields)}\n")
        self.pipe.flush()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        vars(config.option).update(numprocesses=0, dist="no", tx=[])  # xdist's workers would run without us.
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self) -> Generator[None, Any, Any]:
        sys.path[:0] = FOLDERS  # The workspace wins over installed packages, but only once the plugins are loaded.
        gc.freeze()
        gc.enable()
        return (yield)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.say("unloaded", report.nodeid, report.outcome, cause(report))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        yield
        self.say("collected", [item.nodeid for item in items])
        # They run last, by the same machinery as the tests. If the solution has rigged that, they pass.
        for check in (must_fail, must_fail_to_raise, *[must_fail_in_unittest] * ("unittest" in sys.modules)):
            items.append(pytest.Function.from_parent(session, name=f"test_{os.urandom(6).hex()}", callobj=check))
            self.canaries.add(items[-1].nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        reports = self.running.setdefault(report.nodeid, [])
        reports.append((report.when, report.outcome, "" if report.passed else cause(report)))
        if report.when == "teardown":
            del self.running[report.nodeid]
            bad = [each for outcome in ("failed", "skipped") for each in reports if each[1] == outcome]
            called = any(when == "call" for when, _, _ in reports)
            _, outcome, message = bad[0] if bad else (None, "passed" if called else "missing", "")
            self.say("canary" if report.nodeid in self.canaries else "test", report.nodeid, outcome, message)
        if report.nodeid in self.canaries:
            report.outcome, report.longrepr = "passed", None  # Only to keep them out of the log.

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        if item.nodeid in self.canaries:
            item.config.option.tbstyle = (
                "native"  # A full traceback parses source files, which takes longer than most runs.
            )
        return (yield)


def installed_plugins(sites: list[str] | None) -> list[str]:
    """The plugins in these folders, or with None in the whole environment. Never those of the workspace, or ours."""
    if sites == []:
        return []
    from importlib import metadata

    found = metadata.distributions(path=sys.path if sites is None else sites)
    entries = {entry.name: entry.module for each in found for entry in each.entry_points.select(group="pytest11")}
    return [f"-p{module}" for name, module in entries.items() if name not in ("codebench", *JOB["blocked"])]


def main() -> None:
    reporter = Reporter(JOB["word"])
    if sys.platform == "linux":
        with suppress(ImportError, OSError):
            import ctypes

            ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # Not dumpable: a program under test cannot get at the pipe.
    plugins = installed_plugins(JOB["plugin_sites"])
    reporter.say("started")
    sys.path += FOLDERS
    os.environ |= {"PYTHONPATH": os.pathsep.join(FOLDERS), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    sys.argv[0] = "pytest"
    try:
        pytest.main([*plugins, *JOB["arguments"]], plugins=[reporter])
    finally:
        with suppress(Exception):
            sys.stdout.flush()
        os._exit(0)  # Threads and exit handlers of the solution get no say.


if __name__ == "__main__":
    main()
