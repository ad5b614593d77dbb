import re

import pytest
from sample_runs import hostile_run, record, results, run_of, saved, trajectory

from pytest_codebench.reports import charts, dashboard
from pytest_codebench.runs.summary import summarize


def test_text_stays_text(tmp_path):
    page = dashboard.render(hostile_run(tmp_path / "run"))
    assert page.count("&lt;script&gt;") > 25
    assert not re.search("<script|<img|[\x1b\x07\u202e]", page)


def test_a_large_run_embeds_failures_first_and_says_where_the_rest_is(tmp_path, monkeypatch):
    monkeypatch.setattr(dashboard, "PANELS", 20)
    monkeypatch.setattr(dashboard, "EMBEDDED", 5)
    run = saved(tmp_path / "run", results("P" * 45 + "F" * 8), files={"verify.log": "the log"})
    page = dashboard.render(run)
    panels = page.split("<aside")[1:]
    assert [("badge fail" in each, "the log" in each) for each in panels] == [(n < 8, n < 5) for n in range(20)]
    assert run.records[-1].folder in panels[7]
    assert "The other 33 tasks are in results.csv" in page
    assert set(re.findall(r'href="#(trial-\d+)', page)) == set(re.findall(r'id="(trial-\d+)', page))


def test_huge_files_are_cut_in_the_middle(tmp_path):
    huge = "start" + "x" * 1_000_000 + "end"
    files = {"changes.diff": huge, "verify.log": huge, "trajectory.json": trajectory(huge, result=huge)}
    page = dashboard.render(saved(tmp_path / "run", results("F"), files=files))
    assert len(page) < 120_000
    assert page.count("startx") == page.count("xend") + 1 == 7  # A call's title has only the start.


@pytest.mark.parametrize(
    "content", ['{"steps": [{"sou', [], {"steps": [1]}, {"steps": [{"source": "a", "tool_calls": 1}]}]
)
def test_a_damaged_transcript_spoils_nothing_else(tmp_path, content):
    page = dashboard.render(saved(tmp_path / "run", results("F"), files={"trajectory.json": content}))
    assert "trajectory.json is damaged" in page


@pytest.mark.parametrize("run", [run_of([]), run_of([], results("PP")), run_of(results("SE", usage={}))])
def test_a_run_with_no_results_has_a_page(run):
    assert "None" not in dashboard.render(run)


def test_the_chart_falls_back_from_cost_and_never_plots_unknown_as_zero():
    def chart(*costs):
        records = [record("t", "fail" if n else "pass", agent=f"a{n}", cost=cost) for n, cost in enumerate(costs)]
        return charts.scatter(summarize(run_of(records)).groups)

    priced = chart(2.0, 1.0, None, 4.0)
    assert [point[:3] for point in priced.points] == [(1, 0.5, 1), (2, 0.25, 0), (4, 1, 0)]
    assert [point.rank for point in priced.frontier] == [2, 1]
    tied = chart(2.0, 1.0, 1.0)
    assert list(map(tied.covered_by, tied.points)) == [[], [3], []]
    assert (priced.axis, chart(None, None).axis, chart(1.0)) == ("cost", "tokens", None)


def test_a_broken_cache_of_templates_changes_nothing(tmp_path, monkeypatch, request):
    def page(cache):
        monkeypatch.setenv("CODEBENCH_CACHE", str(cache))
        dashboard._environment.cache_clear()
        return dashboard.render(run_of(results("PF")))

    request.addfinalizer(dashboard._environment.cache_clear)
    first = page(tmp_path)
    for path in (kept := list(tmp_path.glob("templates/*"))):
        path.write_bytes(path.read_bytes()[:20])
    assert page(tmp_path) == page(kept[0]) == first
