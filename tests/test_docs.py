"""The manual's examples run, against a scripted model; and every option and link in it exists."""

import re
import shutil
from pathlib import Path

import click
import pytest
from manual import run_examples

from pytest_codebench.cli import main
from pytest_codebench.plugin.options import OPTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PYTESTS_OWN = {"junitxml", "tb", "dist", "tier", "html"}
RUNNABLE = ("tasks", "running", "lessons", "generate", "models", "results", "sandboxes", "mining", "patches")
RUNNABLE += ("agents", "arms", "ci", "suites", "environments", "choosing")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_option_exists(page):
    text = page.read_text()
    for link, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / link if link else page
        assert target.exists() and (not heading or heading in anchors(target)), f"{link}#{heading}"
    for program, rest in re.findall(r"(?<![-\w])(pytest(?= --)|codebench \w+(?= ))([^`\n&|#]*)", text):
        known = set()
        if command := main.get_command(click.Context(main), program.partition(" ")[2]):
            known = {name[2:] for parameter in command.params for name in parameter.opts}
        if program in ("pytest", "codebench serve"):
            known |= {*OPTIONS, *PYTESTS_OWN}
        used = re.findall(r"(?<!\S)--(?:codebench-)?([a-z][-\w]*)", re.sub(r"'[^']*'|\"[^\"]*\"", "", rest))
        assert set(used) <= known, f"{program}{rest}"


def test_every_option_is_in_the_manual():
    text = (ROOT / "docs" / "running.md").read_text()
    assert [name for name in OPTIONS if f"`--{name}" not in text] == []


def prepare(project, name):
    """What the page takes the reader to have."""
    if name in ("mining", "patches", "ci"):
        project.write("calc.py", "def add(a, b):\n    return a - b\n")
        project.write("tests/test_calc.py", "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n")
        project.git("init", "-q", "-b", "main")
        project.git("add", ".")
        project.git("commit", "-qm", "Add numbers")
        project.write("calc.py", "def add(a, b):\n    return a + b\n")
        project.write("fix.patch", project.git("diff") + "\n")
        project.git("checkout", "-q", ".")
        project.write("bug.md", "add() subtracts.")
        project.write("reviews.yaml", "{}")
    if name in ("results", "mining"):
        run = project.pytest("--agent=reference", "--suite=smoke", "--limit=1").run
        for copy in ("RUN", "old", "new", "BASELINE", "CANDIDATE"):
            shutil.copytree(run, project.path / copy)
    if name == "ci":
        project.tasks({"verify": "file_exists:a"})
        shutil.copy(
            project.pytest("--agent=noop", "--suite=evals").run / "results.jsonl", project.path / "baseline.jsonl"
        )
    project.write("my_agent.py", "")
    project.write("AGENTS.md", "Run the tests.")


@pytest.mark.integration
@pytest.mark.parametrize("name", RUNNABLE)
def test_the_examples_run(project, name):
    """Agent programs and the browser have tests of their own, in the full tier."""
    prepare(project, name)
    run_examples(project, name, but="--agent=(claude-code|opencode)|--suite=browser")
