"""Evidence that travels: a run in one ZIP file with a SHA-256 manifest, whose verdicts can be made again.

A bundle is not signed. It shows damage and careless edits; whoever rewrites the evidence and the manifest goes unseen.
"""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..core.errors import CodebenchError, FileError, UsageError
from ..core.record import FORMAT, Record
from ..core.storage import scratch_folder
from ..verify.verdict import Facts, decide
from .folder import RESULTS, Run, RunInfo, append_records, load_run, save_info
from .scrub import Scrubber
from .spending import copy_ledger
from .summary import summarize
from .trial_files import all_files

MANIFEST = "manifest.json"
UNSIGNED = "This bundle is unsigned: it shows that the evidence is whole and consistent, not who made it."
MAX_BYTES = 2_000_000_000
_MAX_PARSED_BYTES = 256_000_000


class Refused(CodebenchError):
    """The bundle is not what was exported, or not what was asked for."""


class Manifest(BaseModel, frozen=True, extra="forbid"):
    format: int
    signed: Literal[False]
    files: dict[str, str]
    """The SHA-256 of every other member."""


def subject_of(commit: str | None, patch: Path | None) -> dict[str, str]:
    if commit is not None and not re.fullmatch("[0-9a-fA-F]{7,64}", commit):
        raise UsageError(f"--commit takes a hash, as `git rev-parse HEAD` prints it, not '{commit}'")
    named = {
        "commit": commit and commit.lower(),
        "patch_sha256": patch and hashlib.sha256(patch.read_bytes()).hexdigest(),
    }
    return {name: value for name, value in named.items() if value}


def export(run: Run, output: Path, subject: Mapping[str, str], page: Callable[[Run], str]) -> Run:
    """Write the bundle, with `page` as its index.html. Returns the run as the bundle tells it."""
    for name, value in subject.items():
        if not _agrees(run.info.subject.get(name, value), value):
            raise UsageError(f"{run.path} is about the {name} {run.info.subject[name]}, not {value}")
    with scratch_folder() as folder:
        copy = _scrubbed(run, {**subject, **run.info.subject}, folder)
        evidence = {name: path for name, path in all_files(copy) if path.name == "evidence.json"}
        _judge_again(copy, lambda name: evidence[name].read_bytes() if name in evidence else None)
        (folder / "summary.json").write_text(summarize(copy).model_dump_json(indent=1), encoding="utf-8")
        (folder / "index.html").write_text(page(copy), encoding="utf-8", errors="replace")
        _pack(folder, output)
    return copy


def _scrubbed(run: Run, subject: Mapping[str, str], folder: Path) -> Run:
    scrub = Scrubber(run)
    info = run.info.model_copy(update={"subject": subject})
    save_info(folder, RunInfo.model_validate(scrub.deep(info.model_dump(mode="json"))))
    append_records(folder, (Record.model_validate(scrub.deep(line.model_dump(mode="json"))) for line in run.lines))
    copy_ledger(run, folder)
    for name, source in all_files(run):
        if source.suffix in (".json", ".log", ".diff"):  # Not work.zip: nobody can vouch for what binary files hold.
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(_scrubbed_file(source, scrub))
    return load_run(folder)


def _scrubbed_file(path: Path, scrub: Scrubber) -> bytes:
    data = path.read_bytes()
    try:  # JSON's escapes would hide a path or a key from a search of its text.
        return json.dumps(scrub.deep(json.loads(data))).encode() if path.suffix == ".json" else scrub(data)
    except (ValueError, RecursionError):
        return scrub(data)


def _pack(folder: Path, output: Path) -> None:
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("[!.]*")) if path.is_file()}
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise UsageError(f"the run is larger than a bundle's limit of {MAX_BYTES // 10**6} MB")
    hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    (folder / MANIFEST).write_bytes(Manifest(format=FORMAT, signed=False, files=hashes).model_dump_json().encode())
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}.partial")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name in (MANIFEST, *files):
                member = zipfile.ZipInfo(name)  # With no date or owner, the same run gives the same bytes.
                member.external_attr = 0o100644 << 16
                archive.writestr(member, (folder / name).read_bytes(), zipfile.ZIP_DEFLATED)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def open_bundle(path: Path, subject: Mapping[str, str]) -> Run:
    """The run in a bundle that is intact, is about `subject`, and has evidence for each of its verdicts."""
    if not path.is_file():
        raise FileError(path, None, "no such bundle; make one with `codebench export RUN --output=FILE.zip`")
    try:
        with zipfile.ZipFile(path) as archive, scratch_folder() as folder:
            _check_layout(archive, path.stat().st_size)
            _check_manifest(archive)
            for name in ("run.json", RESULTS):
                (folder / name).write_bytes(_member(archive, name) or b"?")
            run = load_run(folder)
            _judge_again(run, lambda name: _member(archive, name))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise Refused(f"it is damaged, or no ZIP file ({error})") from None
    except FileError as error:
        raise Refused(str(error).removeprefix(str(folder))[1:]) from None
    for name, value in subject.items():
        if not _agrees(run.info.subject.get(name, ""), value):
            raise Refused(f"its {name} is {run.info.subject.get(name, 'not given')}, and {value} was asked for")
    return Run(path, run.info, run.lines)


def _agrees(one: str, other: str) -> bool:
    """A commit may be abbreviated, as git does it."""
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 7 and long.startswith(short))


def _member(archive: zipfile.ZipFile, name: str) -> bytes | None:
    try:
        member = archive.getinfo(name)
    except KeyError:
        return None
    if member.file_size > _MAX_PARSED_BYTES:
        raise Refused(f"{name} is larger than the limit of {_MAX_PARSED_BYTES // 10**6} MB")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _check_layout(archive: zipfile.ZipFile, size: int) -> None:
    """ZIP readers skip bytes before, between and after the members, so every byte must be accounted for."""
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_BYTES:
        raise Refused(f"it unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
    local_header, directory_entry, end, long_end = 30, 46, 22, 76 if len(members) > 0xFFFF else 0
    used = sum(local_header + directory_entry + 2 * len(m.filename.encode()) + m.compress_size for m in members)
    if used + end + long_end != size or any(m.compress_type not in (0, zipfile.ZIP_DEFLATED) for m in members):
        raise Refused("it was padded, or packed again by another program")


def _check_manifest(archive: zipfile.ZipFile) -> None:
    try:
        manifest = Manifest.model_validate_json(_member(archive, MANIFEST) or b"")
    except ValidationError:
        raise Refused(f"it has no valid {MANIFEST}") from None
    if manifest.format != FORMAT:
        raise Refused(f"its format is {manifest.format}, and this version reads {FORMAT}; upgrade")
    if problem := next(_departures(archive, manifest), None):
        raise Refused(problem)


def _departures(archive: zipfile.ZipFile, manifest: Manifest) -> Iterator[str]:
    due = {**manifest.files, MANIFEST: ""}
    for member in archive.infolist():
        if (wanted := due.pop(member.filename, None)) is None:
            yield f"{member.filename} was added"
        elif member.filename != MANIFEST:
            with archive.open(member) as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != wanted:  # type: ignore[call-overload]
                    yield f"{member.filename} was changed"
    yield from (f"{name} was removed" for name in due)


def _judge_again(run: Run, read: Callable[[str], bytes | None]) -> None:
    """A record gets no credit on its own word."""
    for record in run.records:
        evidence = read(f"{record.folder}/evidence.json") if record.folder else None
        told = (record.verdict, record.tests.passed, record.tests.total)
        if record.verdict == "error" or (evidence is None and record.verdict != "pass" and not record.tests.passed):
            continue
        try:
            again = decide(Facts.model_validate_json(evidence or b""))
        except ValidationError:
            raise Refused(f"{record.suite}/{record.task} has no readable evidence.json for its result") from None
        found = (again.verdict, again.tests.passed, again.tests.total)
        scores_agree = record.parts or record.score == again.score
        waives_its_pass = record.verdict == "skipped" or (record.verdict, record.reason) == ("fail", "suspect")
        if (found != told or not scores_agree) and not (waives_its_pass and again.verdict == "pass"):
            message = "{}/{} is recorded as {} with {}/{} tests, but its evidence gives {} with {}/{}"
            raise Refused(message.format(record.suite, record.task, *told, *found))
