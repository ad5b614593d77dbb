"""A run in the formats that other harnesses read."""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.record import Planned, Record
from ..runs.diffs import as_text_patch
from ..runs.folder import Run
from ..runs.work import load_work
from ..tasks.formats import honest


def to_honest(run: Run) -> str:
    """Each input row with `passed` added. A row passes only if all its planned attempts did."""
    trials: defaultdict[tuple[str, str], list[Record | None]] = defaultdict(list)
    records = {record.key: record for record in run.records}
    for planned in _of_one_agent(run):
        trials[planned.suite, planned.task].append(records.get(planned.key))
    lines = []
    for suite, info in run.info.suites.items():
        for row in honest.read(Path(info.source)) or ():
            results = trials.get((suite, str(row.value.get("id"))), [None])
            lines.append(row.value | {"passed": all(each and each.verdict == "pass" for each in results)})
    if not lines:
        sources = ", ".join(info.source for info in run.info.suites.values()) or "none"
        raise UsageError(f"--format=honest reads the run's 2501 task file again, and finds none. Its suites: {sources}")
    return _jsonl(lines)


def to_swebench(run: Run) -> str:
    """Predictions. A trial that was lost has an empty patch, so it still counts as unresolved."""
    plan, records = _of_one_agent(run), {record.key: record for record in run.records}
    if len({planned.task for planned in plan}) < len(plan):
        raise UsageError("SWE-bench takes one prediction for each task, and this run has several; run without --repeat")
    return _jsonl(
        {
            "instance_id": planned.task,
            "model_name_or_path": planned.model or planned.agent,
            "model_patch": _patch(run, records.get(planned.key)),
        }
        for planned in plan
    )


def _patch(run: Run, record: Record | None) -> str:
    if record is None or record.verdict == "error":
        return ""
    if not (record.folder and (run.path / record.folder).is_dir()):
        raise UsageError(f"the files of the trial for '{record.task}' are not in {run.path}; give the whole run folder")
    file = run.file(record, "changes.diff")
    diff = file.read_bytes().decode(errors="surrogateescape") if file else ""
    try:
        return as_text_patch(diff, lambda: load_work(run.file(record, "work.zip") or run.path / "work.zip").changes)
    except (ValueError, KeyError):
        raise UsageError(
            f"the work on '{record.task}' is too large for changes.diff; take it from the trial's work.zip"
        ) from None


def _of_one_agent(run: Run) -> tuple[Planned, ...]:
    if len({(each.agent, each.model, each.variant) for each in run.plan}) > 1:
        raise UsageError("this format holds the results of one agent, and the run has several; run each by itself")
    return run.plan


def _jsonl(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{json.dumps(row)}\n" for row in rows)
