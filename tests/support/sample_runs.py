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


def proven(path, records, files=None, **info):
    """A run folder in which each graded trial has the evidence for its record."""
    run = saved(path, records, files=files or {"verify.log": "log\n"}, **info)
    for each in run.records:
        if each.verdict in ("pass", "fail", "insufficient"):
            outcomes = ["passed"] * each.tests.passed + ["failed"] * (each.tests.total - each.tests.passed)
            found = {name: {"outcome": o} for name, o in zip(missed(0, each.tests.total), outcomes, strict=True)}
            (path / each.folder / "evidence.json").write_text(json.dumps({"evidence": {"results": found}}))
    return run


HOSTILE = (
    '</pre></details><script>document.title="run"</script><img src=x onerror="document.title=1">'
    " `a` ``` | [link](https://example.com) @someone **bold** \x1b[31m\x1b]0;title\x07\u202e\n# heading\r=1+1"
)
"""Markup, escape codes and line breaks, as a model or a task might write them."""

REPOSITORY = {
    "name": "shop",
    "commit": "0123456789abcdef",
    "files": 1200,
    "lines": 34567,
    "languages": {"Markdown": 3, "Python": 40},
    "roles": {"source": 30, "test": 10},
    "graph": {"nodes": ["shop/api.py", "shop/db.py", "shop/money.py"], "edges": [[0, 1, 3], [0, 2, 1], [1, 2, 1]]},
}


def trajectory(said, tool="bash", result="ok"):
    call = {"tool_call_id": "1", "function_name": tool, "arguments": {"command": said}}
    seen = {"results": [{"source_call_id": "1", "content": result}]}
    reply = {"source": "agent", "message": said, "reasoning_content": said, "tool_calls": [call], "observation": seen}
    return {"steps": [{"source": "user", "message": "Do it."}, reply]}


def hostile_run(path):
    """HOSTILE in every place that takes text."""
    text = HOSTILE
    names = {"suite": text, "agent": text, "model": text, "kind": text, "tags": (text,), "rules": {text: False}}
    said = {"reason": text, "detail": text, "notes": (text,), "descriptive": {text: 0.5}, "sandbox": text}
    said |= {"put_back": (text,), "diagnosis": (text,), "suspect": ({"kind": text, "path": text, "why": text},)}
    records = [
        record(text, "fail", missed=[text], after=text, parts={text: 0.5}, **names, **said),
        record(f"{text}2", "error", **names, **said),
        record(text, "pass", suite=text, cost=1.0),
        record("plain", "pass", suite=text, agent=text, model=text),
    ]
    files = {"changes.diff": f"+{text}", "verify.log": text, "trajectory.json": trajectory(text, text, text)}
    graph = {"nodes": [text, 'a"]; click n0 "x'], "edges": [[0, 1, 1]]}
    repository = {**REPOSITORY, "name": text, "commit": text, "languages": {text: 1}, "graph": graph}
    suites = {text: {"source": text, "description": text, "repository": repository}}
    return saved(path, records, files=files, id=text, suites=suites, machine={text: text})
