"""Runs made from records alone, for testing what is computed from them."""

import json
from pathlib import Path

from pytest_codebench.core.record import Planned, Record
from pytest_codebench.runs.folder import Run, RunInfo, append_records, create_run, load_run, trial_folder


def record(task="t", verdict="pass", *, tests=None, cost=0.0, **fields):
    """`tests` is passed and total; by default one test, which agrees with the verdict."""
    passed, total = tests or (int(verdict == "pass"), int(verdict in ("pass", "fail")))
    defaults = {
        "suite": "s",
        "agent": "a",
        "reason": {"fail": "tests-failed", "error": "provider", "insufficient": "no-tests"}.get(verdict),
        "score": passed / total if total else None,
        "tests": {"passed": passed, "total": total, "missed": fields.pop("missed", None) or missed(passed, total)},
        "usage": {"input": 900, "cache_read": 0, "cache_write": 0, "output": 100, "cost": cost},
        "seconds": 2.0,
    }
    return Record(**{**defaults, **fields}, task=task, verdict=verdict)


def missed(passed, total):
    return [f"tests/test_it.py::test_{number}" for number in range(passed, total)]


def results(pattern, **fields):
    """A record for each letter: Pass, Fail, Error, Insufficient or Skipped."""
    verdicts = {"P": "pass", "F": "fail", "E": "error", "I": "insufficient", "S": "skipped"}
    return [record(f"t{number}", verdicts[letter], **fields) for number, letter in enumerate(pattern)]


def planned(each):
    return Planned(**each.model_dump(include=set(Planned.model_fields)))


def run_of(records, unfinished=(), **info):
    plan = {each.key: planned(each) for each in (*records, *unfinished)}
    return Run(Path("nowhere"), RunInfo(**{"id": "run", **info}, plan=tuple(plan.values())), tuple(records))


def saved(path, records, unfinished=(), files=None, **info):
    """A run folder in which each trial has the given files."""
    records = [each.model_copy(update={"folder": trial_folder(each.key)}) if files else each for each in records]
    create_run(path, run_of(records, unfinished, **{"id": path.name, **info}).info)
    append_records(path, records)
    for each in records if files else ():
        (path / each.folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (path / each.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return load_run(path)
