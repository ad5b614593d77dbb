"""Every pytest option, in each of the four ways to give it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from model_server import ModelServer

FORMS = ("short", "long", "variable", "ini")


def run_with(project, form, options, url):
    """The weaker ways give another `repeat`, which must lose."""
    (temp := project.path.parent / "temp").mkdir()
    arguments, ini = [], {"codebench_repeat": ["5"]}
    env = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "dummy-key", "TMPDIR": str(temp)}
    if form != "ini":
        env["CODEBENCH_REPEAT"] = "4"
    for name, option in options.items():
        typed, key = option["typed"], f"codebench_{name.replace('-', '_')}"
        values = typed if isinstance(typed, list) else ["true" if typed is True else typed.format(url=url)]
        if form == "variable":
            env[key.upper()] = "\n".join(values)
        elif form == "ini":
            ini[key] = values
        else:
            word = f"--{name}" if form == "short" else f"--codebench-{name}"
            arguments += [word] if typed is True else [f"{word}={value}" for value in values]
    lines = (f"{key} = " + "\n  ".join(values) for key, values in ini.items())
    project.write("pytest.ini", "\n".join(["[pytest]", *lines]))
    outcome = project.pytest(*arguments, env=env)
    outcome.run = project.path / "out"
    return outcome


@pytest.fixture(scope="module")
def runs(project_with, expected):
    with ModelServer() as server, ThreadPoolExecutor(len(FORMS)) as pool:
        options = expected("options")
        started = {form: pool.submit(run_with, project_with("options"), form, options, server.url) for form in FORMS}
        return server.url, {form: run.result() for form, run in started.items()}


@pytest.mark.parametrize("form", FORMS)
def test_every_option_is_read_and_takes_effect(runs, expected, form):
    url, run = runs[0], runs[1][form]
    assert run.code == 0, run.output
    saved = {name.replace("-", "_"): each["saved"] for name, each in expected("options").items() if "saved" in each}
    settings = json.loads((run.run / "run.json").read_text())["settings"]
    assert {name: settings.get(name) for name in saved} == saved | {"base_url": url}
    # Both attempts pass only if they ran at once and had a second round: see the sample's conftest.py.
    trials = [(each["task"], each["attempt"], each["round"], each["verdict"]) for each in run.lines]
    assert sorted(trials)[:2] == [("before", 1, 2, "pass"), ("before", 2, 2, "pass")]
    # The selection leaves one task. --continuous brings in the tier before it, whose work already solves it.
    assert [(task, verdict) for task, _, _, verdict in sorted(trials)[2:]] == [("chosen", "skipped")] * 2
    limits = {"turns": 7, "seconds": 60, "verify_seconds": 180, "max_tokens": 900, "rounds": 2}
    for record in (each for each in run.lines if each["task"] == "before"):
        assert ({name: record["limits"][name] for name in limits}, record["sandbox"]) == (limits, "local")
    assert list((run.run.parent.parent / "temp").rglob("done")), "no workspace was kept"
