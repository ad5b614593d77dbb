import pytest
from browser import chromium

MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.mark.integration
def test_pytest_html_shows_scores_and_the_diff_as_text(project, need):
    solved = {"verify": ["file_exists:a"], "solution": {"files": {"a": MARKUP}}}
    project.tasks({"id": "write", **solved}, name=f"evals/{MARKUP}.task.json")
    project.write("evals/test_plain.py", "def test_plain(): pass")
    project.pytest("--agent=reference", "evals", "--html=report.html", "--self-contained-html")
    with chromium(need("chromium")) as visit:
        page = visit(project.path / "report.html")
        assert page.locator("#results-table-head th").all_inner_texts()[2:5] == ["Score", "Tokens", "Cost"]
        rows = page.locator("#results-table tr.collapsible")
        task, plain = (row.locator("td").all_inner_texts() for row in rows.all())
        assert (MARKUP in task[1], task[2:5], plain[2:5]) == (True, ["100%", "0", "$0.00"], ["", "", ""])
        page.click("#show_all_details")
        assert f"+{MARKUP}" in page.locator(".log").first.inner_text()
        assert page.locator("img[src=x]").count() == 0
