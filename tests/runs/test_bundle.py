import hashlib
import json
import random
import warnings
import zipfile
from pathlib import Path

import pytest
from sample_runs import proven, record, results, saved, trajectory

from pytest_codebench.core.errors import UsageError
from pytest_codebench.reports import dashboard
from pytest_codebench.runs.bundle import Refused, export, open_bundle
from pytest_codebench.runs.scrub import Scrubber

COMMIT = "0123456789abcdef0123456789abcdef01234567"


def exported(run, **subject):
    export(run, run.path.with_suffix(".zip"), subject, dashboard.render)
    return run.path.with_suffix(".zip")


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)


def with_new_manifest(files):
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in files.items() if name != "manifest.json"}
    return {**files, "manifest.json": json.dumps({**json.loads(files["manifest.json"]), "files": hashes})}


@pytest.fixture
def run(tmp_path):
    records = [record("good", tests=(3, 3)), record("bad", "fail", tests=(1, 3))]
    return proven(tmp_path / "run", records, {"changes.diff": "+x\n", "work.zip": "binary"}, subject={"commit": COMMIT})


def test_a_bundle_holds_the_run_and_is_the_same_each_time(run):
    first = exported(run).read_bytes()
    files = members(bundle := exported(run))
    assert bundle.read_bytes() == first
    top = {"manifest.json", "run.json", "results.jsonl", "summary.json", "index.html"}
    assert {Path(name).name for name in files} == {*top, "evidence.json", "changes.diff"}
    assert json.loads(files["manifest.json"]) == json.loads(with_new_manifest(files)["manifest.json"])
    assert open_bundle(bundle, {}).records == run.records


def test_a_change_to_any_member_is_refused(run):
    files = members(bundle := exported(run))
    for name in files.keys() - {"manifest.json"}:
        repack(bundle, {**files, name: files[name] + b" "})
        with pytest.raises(Refused, match=f"{name} was changed"):
            open_bundle(bundle, {})
        repack(bundle, {other: data for other, data in files.items() if other != name})
        with pytest.raises(Refused, match=f"{name} was removed"):
            open_bundle(bundle, {})


@pytest.mark.parametrize("name", ["extra.txt", "../extra.txt", "results.jsonl", "manifest.json"])
def test_an_added_member_is_refused(run, name):
    files = members(bundle := exported(run))
    with zipfile.ZipFile(bundle, "a") as archive, warnings.catch_warnings(action="ignore"):
        archive.writestr(name, files.get(name, b"x"))
    with pytest.raises(Refused, match="was added"):
        open_bundle(bundle, {})


def test_a_truncated_or_padded_file_is_refused(run):
    data = (bundle := exported(run)).read_bytes()
    for spoiled in (b"", data[:-1], data[: len(data) // 2], data[10:], data + b"\0", b"#!" + data, data + data):
        bundle.write_bytes(spoiled)
        with pytest.raises(Refused):
            open_bundle(bundle, {})


def test_a_flipped_bit_is_refused_or_changes_no_content(run):
    data, dice, refused = (bundle := exported(run)).read_bytes(), random.Random(0), 0
    files = members(bundle)
    for place in [*dice.sample(range(len(data)), 60), *range(len(data) - 140, len(data))]:
        bundle.write_bytes(data[:place] + bytes([data[place] ^ 1 << dice.randrange(8)]) + data[place + 1 :])
        try:
            open_bundle(bundle, {})
        except Refused:
            refused += 1
        else:
            assert members(bundle) == files
    assert refused > 150


@pytest.mark.parametrize(
    "claim",
    [
        {"verdict": "pass"},
        {"verdict": "skipped"},
        {"verdict": "pass", "folder": None},
        {"tests": {"passed": 2, "total": 3}},
        {"score": 0.99},
    ],
)
def test_a_record_that_its_evidence_does_not_bear_out_is_refused_even_with_a_new_manifest(run, claim):
    files = members(bundle := exported(run))
    good, bad = map(json.loads, files["results.jsonl"].splitlines())
    repack(
        bundle,
        with_new_manifest({**files, "results.jsonl": f"{json.dumps(good)}\n{json.dumps(bad | claim)}\n".encode()}),
    )
    with pytest.raises(Refused, match=r"s/bad .* evidence"):
        open_bundle(bundle, {})


def test_a_pass_without_evidence_is_not_exported(tmp_path):
    with pytest.raises(Refused, match="no readable evidence"):
        exported(saved(tmp_path / "run", results("P")))
    assert not list(tmp_path.glob("*.zip*"))


def test_a_bundle_is_bound_to_its_subject(run):
    bundle = exported(run, patch_sha256="a" * 64)
    assert open_bundle(bundle, {"commit": COMMIT[:7], "patch_sha256": "a" * 64}).info.subject["commit"] == COMMIT
    for other in ({"commit": "f" * 40}, {"commit": COMMIT[:3]}, {"patch_sha256": "b" * 64}):
        with pytest.raises(Refused, match="was asked for"):
            open_bundle(bundle, other)
    with pytest.raises(Refused, match="not given"):
        open_bundle(exported(run), {"patch_sha256": "a" * 64})
    with pytest.raises(UsageError, match="is about the commit"):
        exported(run, commit="f" * 40)


def test_no_key_or_local_path_is_exported(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "dummy-key-one")
    monkeypatch.setenv("ODD_NAME", "dummy-key-two")
    private = [
        "dummy-key-one",
        "dummy-key-two",
        f"{tmp_path}/project/file.py",
        "/home/someone/work",
        "-/home/someone/removed-line",
        r"AssertionError: 'said.\n/home/someone/work'",
        r"C:\Users\someone\work",
        "/var/folders/someone/codebench-abcd_123/workspace/a.py",
        "/opt/someone/lib/python3.12/site-packages/a.py",
        "/srv/someone/evals/a.task.yaml",
        "/mnt/someone/agent.py",
        "https://someone:dummy@example.com/v1",
    ]
    text = "\n".join(private)
    files = {"verify.log": text, "changes.diff": text, "trajectory.json": trajectory(text)}
    agents = [{"api_key_env": "ODD_NAME", "agent": "command:/mnt/someone/agent.py --fast"}]
    suites = {"s": {"source": "/srv/someone/evals"}}
    bundle = exported(proven(tmp_path / "run", results("F", detail=text), files, agents=agents, suites=suites))
    for name, data in members(bundle).items():
        assert not [word for word in ("dummy", "someone", tmp_path.name) if word.encode() in data], name
    assert "/workspace/a.py" in open_bundle(bundle, {}).records[0].detail


def test_scrubbing_spares_ordinary_text_and_keeps_different_paths_different(run):
    scrub = Scrubber(run)
    ordinary = (
        "#!/usr/bin/env python\nGET /contacts/1 /home /home/feed src/home/x/y.py https://example.com/home/a/b /tmp/x"
    )
    assert scrub(ordinary) == ordinary
    assert scrub("/home/a/run /home/b/run file:///home/a/x") == "[path1]/run [path2]/run file://[path1]/x"
