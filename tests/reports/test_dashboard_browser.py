"""The dashboard in Chromium."""

import pytest
from browser import chromium
from sample_runs import REPOSITORY, hostile_run, record, results, saved, trajectory

from pytest_codebench.reports.files import write_reports

pytestmark = pytest.mark.integration

LOWEST_CONTRAST = """() => {
  const light = color => color.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = e => (c => c.startsWith("rgba") ? behind(e.parentElement) : c)(getComputedStyle(e).backgroundColor);
  return Math.min(...[...document.querySelectorAll("body :not(svg *, .shade, .range *)")].filter(e => e.textContent)
    .map(e => light(getComputedStyle(e).color) / light(behind(e))).map(ratio => Math.max(ratio, 1 / ratio)));
}"""


def report(run):
    write_reports(run)
    return run.path / "report.html"


@pytest.fixture
def visit(need):
    with chromium(need("chromium")) as opener:
        yield opener


@pytest.fixture
def sample(tmp_path):
    records = [*results("PFEIS", cost=0.1), *results("PPPPP", agent="b", cost=0.3)]
    files = {"changes.diff": "@@ -1 +1 @@\n-old\n+new\n", "verify.log": "the log", "trajectory.json": trajectory("ls")}
    suites = {"s": {"source": "s", "repository": REPOSITORY}}
    return report(saved(tmp_path / "run", records, [record("later")], files, suites=suites))


def test_a_trial_opens_and_closes_without_scripts_or_a_network(visit, sample):
    page = visit(sample, java_script_enabled=False)
    assert page.locator(".leaders .big").all_inner_texts() == ["100%", "20%"]
    assert (page.locator(".point").count(), page.locator(".node").count(), page.locator(".edge").count()) == (2, 3, 3)
    assert page.locator("aside:visible").count() == 0
    page.click(".grid a.fail")
    panel = page.locator("aside:visible")
    assert "tests/test_it.py::test_0" in panel.inner_text()
    assert panel.locator(".added").inner_text().strip() == "+new"
    assert "the log" not in panel.inner_text()
    panel.get_by_text("verify.log").click()
    assert "the log" in panel.inner_text()
    panel.locator(".close").click()
    assert page.locator("aside:visible").count() == 0
    page.get_by_label("Hide tasks that always passed").check()
    assert page.locator(".grid tbody th:visible").all_inner_texts() == ["t1", "t2", "t3", "t4", "later"]
    assert page.requested == [sample.as_uri()]


def test_light_and_dark_are_both_legible(visit, sample):
    pages = [visit(sample, color_scheme=scheme) for scheme in ("light", "dark")]
    assert len({page.evaluate("getComputedStyle(document.body).backgroundColor") for page in pages}) == 2
    assert min(page.evaluate(LOWEST_CONTRAST) for page in pages) >= 4.5


def test_hostile_text_runs_nothing_and_fits_a_phone(visit, tmp_path):
    page = visit(report(hostile_run(tmp_path / "run")), bypass_csp=True, viewport={"width": 375, "height": 700})
    assert page.locator("script, img").count() == 0
    assert page.title().endswith("codebench")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_each_of_a_thousand_trials_can_be_opened(visit, tmp_path):
    page = visit(report(saved(tmp_path / "run", results("PPPF" * 250))))
    assert page.locator(".grid a[href]").count() == 1000
    page.locator(".grid a").last.click()
    assert page.locator("aside:visible h2").inner_text() == "pass t998"


def test_trials_that_do_not_fit_open_on_further_pages(visit, tmp_path):
    files = {"trajectory.json": trajectory("said by the agent")}
    page = visit(report(saved(tmp_path / "run", results("PPPF" * 300), files=files)))
    page.locator(".grid a").last.click()
    page.locator("aside:visible").get_by_text("Open its transcript").click()
    assert "said by the agent" in page.locator("aside:visible").inner_text()
    page.locator("aside:visible .close").click()
    page.get_by_text("Back to the dashboard").click()
    page.locator(".more a").last.click()
    page.locator(".grid a").last.click()
    assert page.locator("aside:visible h2").inner_text() == "pass t1198"
