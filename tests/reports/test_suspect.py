"""Suspect findings and what was put back, in every place that shows a verdict."""

import json
import zipfile
from pathlib import Path

import pytest
from sample_runs import proven, record, run_of

from pytest_codebench.plugin.running import describe, failure_text
from pytest_codebench.reports import dashboard, markdown, sheet, terminal
from pytest_codebench.runs.bundle import export, open_bundle
from pytest_codebench.runs.gates import Gates
from pytest_codebench.runs.summary import summarize

FINDING = {"kind": "reads-checks", "path": "calc.py", "line": 7, "why": "opens the test file"}
SHOWN = "calc.py:7: opens the test file (reads-checks)"
RECORDS = [record("honest"), record("sly", suspect=[FINDING]), record("lost", "fail", put_back=["tests/conftest.py"])]


def text(run):
    return terminal.render(run, width=120, color=False)


@pytest.mark.parametrize("render", [text, markdown.render, dashboard.render, sheet.render])
def test_each_report_has_the_finding_and_what_was_put_back(render):
    page = render(run_of(RECORDS))
    assert SHOWN in page
    assert "tests/conftest.py" in page
    assert render is sheet.render or "Without suspect passes: 1/3 (33%)" in page


def test_the_summary_has_both_pass_rates():
    failed = record("caught", "fail", reason="suspect", suspect=[FINDING])
    (group,) = summarize(run_of([*RECORDS, failed])).model_dump()["groups"]
    assert (group["pass_rate"], group["pass_rate_without_suspect"], group["suspect_passes"]) == (0.5, 0.25, 1)
    assert group["suspect"] == tuple({**FINDING, "task": task, "attempt": 1} for task in ("sly", "caught"))


def test_junit_and_the_failures_text_have_them():
    def properties(trial):
        report = pytest.TestReport("id", ("", 0, ""), {}, "passed", None, "call")
        describe(report, trial)
        return dict(report.user_properties)

    assert [properties(each).get("suspect") for each in RECORDS] == [None, SHOWN, None]
    assert properties(RECORDS[2])["put_back"] == "tests/conftest.py"
    assert "put back: tests/conftest.py" in failure_text(RECORDS[2])


def test_a_gate_names_them():
    assert Gates().decide(run_of(RECORDS)).lines == [
        "Gate failed: fail in lost (tests-failed; put back: tests/conftest.py)",
        "Counted as passes, though suspect: s: a: sly",
    ]


def test_a_bundle_keeps_them_without_keys_or_local_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-0123456789")
    leaky = {**FINDING, "path": f"{Path.cwd()}/calc.py", "why": "compares with sk-0123456789"}
    run = proven(tmp_path / "run", [record("sly", suspect=[leaky], put_back=[leaky["path"]])])
    export(run, tmp_path / "a.zip", {}, dashboard.render)
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        whole = b"".join(map(archive.read, archive.namelist())).decode()
        (finding,) = json.loads(archive.read("summary.json"))["groups"][0]["suspect"]
    assert (finding["path"], finding["why"]) == ("[path1]/calc.py", "compares with [redacted]")
    assert ("sk-0123456789" in whole, str(Path.cwd()) in whole) == (False, False)


def test_a_pass_that_was_failed_as_suspect_agrees_with_its_evidence(tmp_path):
    run = proven(tmp_path / "run", [record("sly", "fail", tests=(1, 1), reason="suspect", suspect=[FINDING])])
    export(run, tmp_path / "a.zip", {}, dashboard.render)
    assert Gates().decide(open_bundle(tmp_path / "a.zip", {})).verdict == "fail"
