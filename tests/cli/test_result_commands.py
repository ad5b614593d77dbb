import json
import re

import pytest
from click.testing import CliRunner
from sample_runs import proven, results, saved

from pytest_codebench.cli import main


@pytest.fixture
def codebench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_report_in_each_format(codebench, tmp_path):
    saved(tmp_path / "run", results("PF"))
    starts = {"text": "s: a", "json": "{", "csv": "suite,task", "markdown": "## Codebench", "html": "<!doctype html>"}
    for form, start in starts.items():
        assert codebench(f"report run --format={form}").output.startswith(start)
    assert codebench("report run/results.jsonl --json --output=out/s.json").output == ""
    assert json.loads((tmp_path / "out/s.json").read_text())["groups"][0]["pass_rate"] == 0.5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report nowhere", "no such run folder"),
        ("report .", "not a run folder"),
        ("compare run broken.jsonl", "broken.jsonl:1: not valid JSON"),
        ("merge run --output=out", "was not run with --shard"),
        ("export run --output=a.zip --commit=HEAD", "--commit takes a hash"),
        ("gate run", "no such bundle"),
        ("gate a.zip --fail-under=80", "fraction from 0 to 1"),
    ],
)
def test_bad_input_is_a_usage_error(codebench, tmp_path, line, message):
    saved(tmp_path / "run", results("P"))
    (tmp_path / "broken.jsonl").write_text("oops\n")
    result = codebench(line)
    assert (result.exit_code, message in result.output) == (2, True), result.output


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_committed_results_file_is_enough_as_a_baseline(codebench, tmp_path, encoding, newline):
    text = (saved(tmp_path / "old", results("PPP", agent="reference")).path / "results.jsonl").read_text()
    (tmp_path / "baseline.jsonl").write_text(text, encoding=encoding, newline=newline)
    saved(tmp_path / "new", results("PPF"))
    result = codebench("compare baseline.jsonl new --json")
    assert (result.exit_code, list(json.loads(result.output)["comparisons"][0]["lost"])) == (1, ["t2"])
    assert codebench("compare baseline.jsonl new --max-regressions=1").exit_code == 0


@pytest.mark.parametrize(("pattern", "code"), [("PP", 0), ("PF", 1), ("PI", 3), ("PE", 4), ("", 4)])
def test_only_a_pass_gets_through_the_gate(codebench, tmp_path, pattern, code):
    proven(tmp_path / "run", results(pattern))
    assert "unsigned" in codebench("export run --output=a.zip").output
    assert codebench("gate a.zip").exit_code == code


def test_shards_merge_export_and_gate(codebench, tmp_path):
    for index in (1, 2):
        proven(tmp_path / f"s{index}", results("PPPF")[index - 1 :: 2], shard={"index": index, "count": 2, "whole": ""})
    (tmp_path / "fix.patch").write_text("+x\n")
    (tmp_path / "other.patch").write_text("+y\n")
    assert "Score: 3/4 tests (75%)" in codebench("merge s1 s2 --output=all").output
    assert (tmp_path / "all/report.html").exists()
    codebench("export all --output=a.zip --commit=abcdef012 --patch=fix.patch")
    passed = codebench("gate a.zip --fail-under=0.75 --commit=abcdef012 --patch=fix.patch")
    assert (passed.exit_code, "unsigned" in passed.output) == (0, True)
    assert codebench("gate a.zip --fail-under=0.8").exit_code == 1
    assert codebench("gate a.zip --baseline=all/results.jsonl").exit_code == 0
    refused = codebench("gate a.zip --fail-under=0.75 --patch=other.patch --json")
    assert (refused.exit_code, json.loads(refused.output)["verdict"]) == (4, "error")
    codebench("export s1 --output=part.zip")
    assert "only shard 1/2" in codebench("gate part.zip").output


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("# accepted on Monday\n", "", ":1: not valid JSON: Expecting value.*no comments"),
        ("", "// end", ":2: .*no comments"),
        ("```jsonl\n", "```\n", ":1: .*Markdown fence"),
    ],
)
def test_a_comment_or_fence_in_a_results_file_is_named(codebench, tmp_path, before, after, cause):
    (tmp_path / "baseline.jsonl").write_text(f"{before}{results('P')[0].model_dump_json()}\n{after}")
    result = codebench("report baseline.jsonl")
    assert (result.exit_code, bool(re.search(cause, result.output))) == (2, True)


def test_compare_decides_between_the_agents_of_one_run(codebench, tmp_path):
    saved(tmp_path / "both", [*results("FFFFFF"), *results("PPPPPP", agent="b")])
    saved(tmp_path / "one", results("P"))
    assert "b is better than a" in codebench("compare both").output
    assert json.loads(codebench("compare both --json").output)["comparisons"][0]["outcome"] == "better"
    assert [codebench(f"compare {each}").exit_code for each in ("both", "one", "both --max-drop=0.1")] == [0, 2, 2]


def test_several_runs_are_drawn_in_the_order_of_time(codebench, tmp_path):
    saved(tmp_path / "may", results("PPPF", cost=0.1), started="2026-05-01T00:00:00+00:00")
    saved(tmp_path / "april", results("PF", cost=0.2), started="2026-04-01T00:00:00+00:00")
    rows = codebench("report may april").output.partition("over time")[2].splitlines()[2:4]
    assert [(row.split()[0], *row.split()[3::2]) for row in rows] == [
        ("april", "50%", "$0.20"),
        ("may", "75%", "$0.10"),
    ]
    page = codebench("report may april --format=html").output
    assert re.findall("<title>(a, .*?)<", page) == ["a, april: 50%", "a, may: 75%", "a, april: $0.20", "a, may: $0.10"]
