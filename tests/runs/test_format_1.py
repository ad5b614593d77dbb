"""A run folder and a bundle as format 1 wrote them. Every later version must open them: never write them again."""

import json
from pathlib import Path

from pytest_codebench.reports import dashboard
from pytest_codebench.runs.bundle import open_bundle
from pytest_codebench.runs.folder import load_run
from pytest_codebench.runs.gates import Gates
from pytest_codebench.runs.summary import summarize
from pytest_codebench.runs.work import load_work

KEPT = Path(__file__).with_name("format-1")


def test_the_run_gives_the_summary_that_it_gave():
    then = json.loads((KEPT / "run/summary.json").read_text())
    now = summarize(load_run(KEPT / "run")).model_dump(mode="json")
    assert then.keys() <= now.keys()
    for old, new in zip(then["groups"], now["groups"], strict=True):
        new["breakdowns"] = {key: new["breakdowns"][key] for key in old["breakdowns"]}
        assert {key: new[key] for key in old} == old


def test_its_transcripts_diffs_and_work_can_be_read():
    run = load_run(KEPT / "run")
    page = dashboard.render(run)
    assert all(text in page for text in ("list_files", "I could not tell.", 'class="added"'))
    fixed = next(each for each in run.records if (each.task, each.agent) == ("fix", "reference"))
    assert list(load_work(run.file(fixed, "work.zip")).changes) == ["text.py"]


def test_the_bundle_is_intact_and_its_verdicts_stand():
    run = open_bundle(KEPT / "bundle.zip", {"commit": "0123456789abcdef"})
    assert {(each.agent, each.verdict) for each in run.records} == {("reference", "pass"), ("openai", "fail")}
    assert Gates().decide(run).verdict == "fail"
