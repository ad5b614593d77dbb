"""The run folder: run.json, results.jsonl, and a folder for each trial."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..core.config import explain
from ..core.errors import FileError
from ..core.record import FORMAT, Isolation, Planned, Record, TrialKey
from ..core.slips import json_slip
from ..core.storage import locked, write_all, write_atomically
from ..core.text import decode, digest, slug

RESULTS = "results.jsonl"
STARTED_FILE = "_CODEBENCH_STARTED_FILE"
"""A variable by which `codebench serve` names a file, to which its pytest adds a line as each trial starts."""

M = TypeVar("M", bound=BaseModel)


class SuiteInfo(BaseModel, frozen=True):
    source: str
    """A shipped suite's name, or the path that it was loaded from."""
    description: str = ""
    repository: dict[str, Any] | None = None
    """For a mined suite, its repository.json."""


class Shard(BaseModel, frozen=True):
    index: int
    count: int
    whole: str
    """A hash of the trials of all shards together, so that only shards of one run merge."""


class RunInfo(BaseModel, frozen=True):
    """run.json"""

    format: int = FORMAT
    id: str = ""
    started: str = ""
    versions: dict[str, str] = {}
    machine: dict[str, str | int | None] = {}
    isolation: tuple[Isolation, ...] = ()
    """One for each kind of machine that took part."""
    settings: dict[str, Any] = {}
    """The options that shape results, by their names with underscores."""
    agents: tuple[dict[str, Any], ...] = ()
    suites: dict[str, SuiteInfo] = {}
    shard: Shard | None = None
    subject: dict[str, str] = {}
    """For `codebench verify` and `repair`: the `commit`, and `patch_sha256`."""
    plan: tuple[Planned, ...] = ()
    """Every trial that the run set out to do, with its task's hash."""

    def with_isolation(self, more: Iterable[Isolation]) -> "RunInfo":
        return self.model_copy(update={"isolation": tuple(dict.fromkeys((*self.isolation, *more)))})

    def gaps(self) -> list[str]:
        return [line for each in self.isolation for line in each.lines()]


@dataclass(frozen=True)
class Run:
    path: Path
    """The folder; for a lone results file, the file."""
    info: RunInfo
    lines: tuple[Record, ...]
    """All of results.jsonl, with the lines that later ones replace. Money was spent on those too."""
    sources: tuple["Run", ...] = ()
    """For a view of several runs, those runs."""

    @property
    def has_ledger(self) -> bool:
        return os.path.isfile(self.path / "budget.jsonl")

    @cached_property
    def records(self) -> tuple[Record, ...]:
        """The last line of each trial, in the plan's order."""
        last = {record.key: record for record in self.lines}
        return tuple(last[key] for key in dict.fromkeys([*(each.key for each in self.info.plan), *last]) if key in last)

    @cached_property
    def plan(self) -> tuple[Planned, ...]:
        """The planned trials, and any others that have a record."""
        return tuple({each.key: each for each in (*self.info.plan, *self.records)}.values())

    def file(self, record: Record, name: str) -> Path | None:
        """One of a trial's files, if it is there. A record from elsewhere cannot point out of the folder."""
        path = (self.path / (record.folder or "") / name).resolve()
        return path if record.folder and path.is_relative_to(self.path.resolve()) and path.is_file() else None


def load_run(path: Path) -> Run:
    """Read a run folder, or a results file by itself."""
    if not path.exists():
        raise FileError(path, None, "no such run folder or results file")
    if path.is_file():
        return Run(path, RunInfo(id=path.stem), read_records(path))
    if not (path / "run.json").exists() and not (path / RESULTS).exists():
        raise FileError(path, None, f"not a run folder: it has no run.json or {RESULTS}")
    info = RunInfo(id=path.name)
    if (path / "run.json").exists():
        info = _parsed(RunInfo, _text(path / "run.json"), path / "run.json", None)
    return Run(path, info, read_records(path / RESULTS) if (path / RESULTS).exists() else ())


def read_records(path: Path) -> tuple[Record, ...]:
    """A last line that a kill or a full disk has torn is left out. Any other damage is an error."""
    *lines, last = _text(path).split("\n")
    try:
        json.loads(last)
        lines.append(last)
    except ValueError:
        if not last.startswith("{"):
            lines.append(last)
    return tuple(_parsed(Record, line, path, number) for number, line in enumerate(lines, 1) if line.strip())


def _text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise FileError(path, None, f"cannot read the file: {error}") from None


def _parsed(model: type[M], text: str, path: Path, line: int | None) -> M:
    with suppress(ValueError):  # Quicker, and equal strings are shared. The other way explains what is wrong.
        if vars(found := model.model_validate_json(text))["format"] <= FORMAT:
            return found
    try:
        value = json.loads(text)
        if isinstance(value, dict) and isinstance(value.get("format"), int) and value["format"] > FORMAT:
            raise FileError(path, line, f"format {value['format']} is newer than this version reads; upgrade")
        return model.model_validate(value)
    except ValidationError as error:
        raise FileError(path, line, explain(error)[1]) from None
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}{json_slip(text, error.lineno)}"
        raise FileError(path, line or error.lineno, cause) from None
    except (ValueError, RecursionError) as error:
        raise FileError(path, line, f"not valid JSON: {error}") from None


def trial_folder(key: TrialKey) -> str:
    """Readable, and by its hash distinct even where the file system ignores case."""
    return (
        f"trials/{slug(key.suite, 30)}-{slug(key.task, 50)}-{slug(key.agent.partition(':')[0], 20)}-{digest(key)[:10]}"
    )


def new_trial_folder(run: Path, key: TrialKey) -> Path:
    """Not made yet. A trial that is run again gets another, so the evidence of its earlier try stays."""
    first = name = f"{run}/{trial_folder(key)}"
    count = 1
    while os.access(name, os.F_OK):
        name = f"{first}-{(count := count + 1)}"
    return Path(name)


def new_run_name() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"


def with_folder(record: Record, folder: Path | None, **fields: Any) -> Record:
    """`folder` is from `new_trial_folder`."""
    name = f"trials/{folder.name}" if folder and os.access(folder, os.F_OK) else None
    return record.model_copy(update={**fields, "folder": name})


def create_run(path: Path, info: RunInfo) -> None:
    if (path / "run.json").exists() or (path / RESULTS).exists():
        raise FileError(path, None, "this folder already holds a run; choose another, or continue it with --resume")
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not any(path.iterdir()):  # In a folder with the user's own files, this would hide those from git too.
            (path / ".gitignore").write_text("*\n")
        save_info(path, info)
        (path / RESULTS).touch()
    except OSError as error:
        raise FileError(path, None, f"cannot make the run folder: {error.strerror}") from None


def save_info(path: Path, info: RunInfo) -> None:
    plan = ",\n".join(f"  {each.model_dump_json(exclude_defaults=True)}" for each in info.plan)
    head = json.dumps(info.model_dump(mode="json", exclude={"plan"}), indent=1).removesuffix("\n}")
    write_atomically(path / "run.json", f'{head},\n "plan": [\n{plan}\n ]\n}}\n'.encode())


def append_records(path: Path, records: Iterable[Record]) -> None:
    """Add whole lines or nothing, after mending a torn end."""
    # ASCII only: a tear cannot split a character, and no reader finds a line break inside a line.
    data = "".join(json.dumps(record.model_dump(mode="json")) + "\n" for record in records).encode()
    with locked(path / ".results.lock"), open(path / RESULTS, "a+b", buffering=0) as file:
        if (size := file.seek(0, os.SEEK_END)) and (file.seek(size - 1), file.read(1))[1] != b"\n":
            file.seek(0)
            whole, newline, last = file.readall().rpartition(b"\n")
            try:
                json.loads(last)
                data = b"\n" + data
            except ValueError:
                size = file.truncate(len(whole + newline))
        try:
            write_all(file.fileno(), data)
        except OSError:
            file.truncate(size)
            raise
