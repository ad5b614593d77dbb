"""Several runs as one: shards for good, any others for a report."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from ..core.errors import UsageError
from ..core.record import Planned, Record
from . import words
from .folder import Run, RunInfo, Shard, append_records, create_run, load_run
from .groups import grouped
from .spending import copy_ledger
from .trial_files import all_files, own_folder

P = TypeVar("P", bound=Planned)

# Places, whose content the shards' common hash covers; budgets; and gates, which change no result.
_MAY_DIFFER = {"shard", "suite", "paths", "base_url", "max_cost", "max_requests", "max_total_tokens"}
_MAY_DIFFER |= {"fail_under", "baseline", "max_regressions", "max_drop", "max_cost_increase"}


def merge(shards: Sequence[Run], output: Path) -> Run:
    """Write the run that the shards are the parts of. Nothing is written unless they are all there, once each."""
    if problem := next(_problems(shards), None):
        raise UsageError(f"cannot merge: {problem}")
    shards = sorted(shards, key=lambda run: _shard(run).index)
    plan = tuple(trial for turn in zip_longest(*(run.info.plan for run in shards)) for trial in turn if trial)
    suites = {name: suite for run in shards for name, suite in run.info.suites.items()}
    settings = {name: value for name, value in shards[0].info.settings.items() if name != "shard"}
    whole = {"id": output.resolve().name, "started": min(run.info.started for run in shards), "shard": None}
    info = shards[0].info.with_isolation(each for run in shards for each in run.info.isolation)
    create_run(output, info.model_copy(update={**whole, "settings": settings, "suites": suites, "plan": plan}))
    for run in shards:
        for name, source in all_files(run):
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, output / name)
        append_records(output, run.lines)
        copy_ledger(run, output)
    return load_run(output)


def _shard(run: Run) -> Shard:
    if run.info.shard is None:
        raise UsageError(f"{run.path} was not run with --shard. To see several runs together, use `codebench report`.")
    return run.info.shard


def _conditions(run: Run) -> dict[str, object]:
    options = {f"--{name.replace('_', '-')}": v for name, v in run.info.settings.items() if name not in _MAY_DIFFER}
    return {**options, "the version of pytest-codebench": run.info.versions.get("pytest-codebench")}


def _problems(runs: Sequence[Run]) -> Iterator[str]:
    first, count = runs[0], _shard(runs[0]).count
    for run in runs:
        if (_shard(run).count, _shard(run).whole) != (count, _shard(first).whole):
            yield f"{first.path} and {run.path} are of different runs: their tasks, agents or shard counts differ"
        mine, theirs = _conditions(run), _conditions(first)
        if unlike := [name for name in {**theirs, **mine} if mine.get(name) != theirs.get(name)]:
            yield f"{first.path} and {run.path} differ in {', '.join(unlike)}"
    by_index = grouped(runs, lambda run: _shard(run).index)
    for index, same in by_index.items():
        if len(same) > 1:
            yield f"shard {index}/{count} is given twice: {same[0].path} and {same[1].path}"
    if missing := [f"{index}/{count}" for index in range(1, min(count, 10_000) + 1) if index not in by_index]:
        yield f"shard {words.some(missing)} is missing"
    for run in runs:
        if unfinished := len(run.plan) - len(run.records):
            yield f"{run.path} has {words.plural(unfinished, 'unfinished trial')}; finish it with --resume"
    for key in _repeated(runs):
        yield f"the task {key} is in more than one shard"


def _repeated(runs: Sequence[Run]) -> list[str]:
    seen = Counter(trial.key for run in runs for trial in run.plan)
    return [f"{key.suite}/{key.task}" for key, times in seen.items() if times > 1]


def side_by_side(runs: Sequence[Run]) -> Run:
    """One view of any runs. If they have trials in common, each agent is labelled with its run."""
    runs = list({run.path.resolve(): run for run in runs}.values())
    if len(runs) == 1:
        return runs[0]
    root = Path(os.path.commonpath([run.path.resolve() for run in runs]))
    names = [run.path.resolve().relative_to(root).as_posix() for run in runs]
    labels = [f" [{name}]" for name in names] if _repeated(runs) else [""] * len(runs)
    plan, lines = [], []
    for run, label in zip(runs, labels, strict=True):
        plan += [_labelled(trial, label) for trial in run.plan]
        for record in run.lines:
            lines.append(_labelled(record.model_copy(update={"folder": _seen_from(root, run, record)}), label))
    suites = {name: suite for run in runs for name, suite in run.info.suites.items()}
    return Run(root, RunInfo(id=words.some(names), suites=suites, plan=tuple(plan)), tuple(lines), tuple(runs))


def _seen_from(root: Path, run: Run, record: Record) -> str | None:
    """The common root holds more than the runs, so a folder with a link in it is given up."""
    folder = own_folder(run, record)
    return folder.relative_to(root).as_posix() if folder and not any(map(Path.is_symlink, folder.glob("*"))) else None


def _labelled(trial: P, label: str) -> P:
    return trial.model_copy(update={"model": trial.model + label} if trial.model else {"agent": trial.agent + label})
