import re

from markdown_it import MarkdownIt
from sample_runs import REPOSITORY, hostile_run, results, run_of, saved

from pytest_codebench.reports import markdown
from pytest_codebench.reports.files import write_reports
from pytest_codebench.runs.gates import Gates

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_it_leads_with_the_gate_and_the_scores():
    run = run_of(results("PF", tests=(2, 3)))
    page = PARSER.render(markdown.render(run, Gates(0.9).decide(run)))
    assert re.search(r"Gate failed.*under 0.9.*<table>.*4/6.*<details>.*t1: tests/test_it.py::test_2", page, re.S)


def test_text_stays_text(tmp_path):
    run = hostile_run(tmp_path / "run")
    page = PARSER.render(markdown.render(run, Gates().decide(run)))
    ours = {"h2", "p", "strong", "pre", "code", "table", "thead", "tbody", "tr", "th", "td", "details", "summary"}
    assert set(re.findall(r"<(\w+)", page)) == {*ours, "ul", "li", "blockquote"}
    assert page.count("<details>") == page.count("</details>")
    assert not re.search("@someone|example.com|heading|\x1b", re.sub("<code.*?</code>", "", page, flags=re.S))
    assert "1/3" in page.split("</table>")[0]
    drawn = page.split("graph LR\n")[1].split("</code>")[0].replace("&quot;", '"')
    assert re.fullmatch(r'(  n\d\["[\w ./#;-]+"\]\n){2}  n0 --&gt; n1\n', drawn)


def test_a_large_matrix_still_fits_a_comment():
    records = [each for agent in range(60) for each in results("F" * 35, agent=f"agent-{agent}")]
    text = markdown.render(run_of(records))
    assert 50_000 < len(text) < 65_536
    assert text.count("<details>") == text.count("</details>")
    assert "| agent-59 |" in text
    assert "left out for length" in text


def test_a_mined_suite_has_a_repository_section():
    text = markdown.render(run_of(results("P"), suites={"s": {"source": "s", "repository": REPOSITORY}}))
    assert "1,200 files, 34,567 lines\n- Files by language: Python 40, Markdown 3" in text
    assert '```mermaid\ngraph LR\n  n0["shop/api.py"]' in text
    spoiled = run_of(results("P"), suites={"s": {"source": "s", "repository": {"files": "many"}}})
    assert "Repository" not in markdown.render(spoiled)


def test_it_is_added_to_the_step_summary(tmp_path, monkeypatch, capsys):
    run = saved(tmp_path / "run", results("P"))
    (step := tmp_path / "step.md").write_text("earlier")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))
    write_reports(run)
    assert step.read_text() == "earlier\n" + (run.path / "report.md").read_text()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    write_reports(run)
    assert "cannot add to GITHUB_STEP_SUMMARY" in capsys.readouterr().err
