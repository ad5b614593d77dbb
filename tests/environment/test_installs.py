"""`install` runs once, and every trial gets what it made."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from containers import engine
from project import SHELL
from sessions import eventually, long_sleep, running, wheel

RANDOM = "head -c 8 /dev/urandom | od -An -tx1 | tr -d ' '"
FILES = {"files": {"manifest": "1", "app.txt": "source"}}


def replies(outcome):
    paths = (outcome.file(record, "trajectory.json") for record in outcome.lines)
    return [json.loads(path.read_text())["steps"][-1]["message"] for path in paths]


def cached(place):
    listed = place.project.codebench("cache", "--json", env=place.env)
    return [entry for entry in json.loads(listed.stdout)["entries"] if entry["kind"] == "installs"]


def test_tasks_workers_and_later_runs_share_an_install_that_no_trial_can_change(place):
    make = f"mkdir deps ~/cache; ls > deps/seen; {RANDOM} > deps/mark; echo $COLOUR > ~/cache/mark"
    task = {
        "install": {"run": [make], "inputs": ["manifest"]},
        "env": {"COLOUR": "red"},
        "setup": "cp deps/seen from-setup",
        "prompt": "cat deps/mark ~/cache/mark from-setup; ls ~/cache; echo x | tee deps/mark ~/cache/mark >~/cache/new",
        "verify": ['command_exit_0:! grep -q x deps/mark && [ "$(cat ~/cache/*)" = "$COLOUR" ]'],
    }
    files = ({"files": {"manifest": "1", "app.txt": str(number)}} for number in range(3))
    place.project.tasks(*({**task, "workspace": own} for own in files))
    first, second = place.pytest(SHELL, "-n2"), place.pytest(SHELL, "--limit=2")
    assert (first.code, second.code) == (0, 0), first.output + second.output
    [reply] = {*replies(first), *replies(second)}
    assert reply.split()[1:] == ["red", "deps", "manifest", "mark"]
    assert (first.output.count("codebench: installing: mkdir"), "installing" in second.output) == (1, False)
    assert first.lines[0]["notes"] == ["changes to installed files were left out: deps/mark"]
    assert place.project.codebench("cache", "prune", env=place.env).code == 0


@pytest.mark.parametrize(
    "change",
    [{"env": {"A": "b"}}, {"workspace": {"files": {"manifest": "2"}}}, {"install": f"{RANDOM} >mark"}],
    ids=["env", "input", "command"],
)
def test_what_could_change_its_result_makes_another(here, change):
    task = {"install": f"{RANDOM} > mark", "workspace": FILES, "prompt": "cat mark", "verify": "exit_0"}
    here.project.tasks(task, task | change, task)
    first, changed, same = replies(here.pytest(SHELL))
    assert first == same != changed


def test_another_version_of_a_toolchain_makes_another(here, tmp_path):
    here.project.tasks({"install": "tool > made", "requires": "tool", "prompt": "cat made", "verify": "exit_0"})
    (tool := tmp_path / "tools/tool").parent.mkdir()
    here.env["PATH"] = f"{tool.parent}:/usr/bin:/bin"
    for version in ("1.0", "2.0"):
        tool.write_text(f"#!/bin/sh\necho {version}")
        tool.chmod(0o755)
        assert replies(here.pytest(SHELL)) == [f"{version}\n"]


def test_paths_that_it_wrote_lead_to_each_trials_own_files(place):
    site = "$(python3 -c 'import site; print(site.getsitepackages()[0])')"
    scripts = "${VIRTUAL_ENV:-/usr}/bin"
    install = [
        f'mkdir -p {site}; echo "$PWD/lib" > {site}/editable.pth; ln -s "$PWD/lib" link; echo "$PWD/lib" > ~/where',
        f"printf '#!%s\\nimport app; print(app.X)' $(command -v python3) > {scripts}/show; chmod +x {scripts}/show",
    ]
    check = 'command_exit_0:[ "$(show)$(cat link/app.py $(cat ~/where)/app.py | tr -d "\\n")" = 2X=2X=2 ]'
    task = {"install": {"run": install, "inputs": []}, "workspace": {"files": {"lib/app.py": "X=1"}}, "verify": check}
    place.project.tasks({**task, "prompt": "show; echo X=2 > lib/app.py; show", "setup": "show"})
    for _ in range(2):
        outcome = place.pytest(SHELL)
        assert (outcome.code, replies(outcome)) == (0, ["1\n2\n"]), outcome.output


def test_packages_outside_the_workspace_are_read_only(place, tmp_path):
    if place.sandbox == "local":
        pytest.skip("it protects nothing")
    task = {"workspace": str(wheel(tmp_path, "dep")), "install": "pip install -q --no-index ./dep*.whl"}
    spoil = "python3 -c \"import dep; print(dep.WHO); open(dep.__file__, 'w')\" 2>/dev/null; true"
    place.project.tasks({**task, "prompt": spoil, "verify": {"python": "import dep; assert dep.WHO == 'dep'"}})
    outcome = place.pytest(SHELL, "--repeat=2")
    assert (outcome.code, replies(outcome)) == (0, ["dep\n"] * 2), outcome.output


@pytest.mark.parametrize("how", ["--concurrency=3", "-n2"])
def test_a_failure_is_tried_once_and_is_one_error_for_all_its_tasks(here, how):
    install = {"run": f"touch half; {RANDOM}; exit 3", "inputs": ["manifest", "lock"]}
    here.project.tasks(*[{"install": install, "workspace": FILES, "verify": "exit_0"}] * 4)
    outcome = here.pytest("--agent=noop", how)
    [(verdict, detail)] = {(record["verdict"], record["detail"]) for record in outcome.lines}
    assert (verdict, len(outcome.lines)) == ("error", 4)
    assert detail.startswith("the install failed: `touch half") and "exited with 3" in detail
    assert detail.endswith("No file matches the input 'lock'.")
    assert list(Path(here.env["CODEBENCH_CACHE"], "installs").iterdir()) == []


def test_a_killed_one_leaves_nothing_and_shows_its_progress_meanwhile(here, tmp_path):
    sleep = long_sleep()
    here.project.tasks({"install": f"touch half; echo fetching; {sleep}", "verify": "exit_0"})
    with here.project.start("--agent=noop", "evals", env=here.env | {"TMPDIR": str(tmp_path)}) as process:
        try:
            shown = b""
            while b"so far: fetching" not in shown and (chunk := process.stderr.buffer.read1()):
                shown += chunk
            assert running(sleep) == 1
        finally:
            process.send_signal(signal.SIGKILL)
    assert eventually(lambda: not running(sleep))
    assert list(Path(here.env["CODEBENCH_CACHE"], "installs").iterdir()) == []


@pytest.mark.parametrize(
    ("again", "work", "verdict"),
    [
        (True, "echo 2 > manifest", ("pass", None)),
        (True, "echo 2 > deps/version", ("fail", "rule-failed")),
        (True, "echo broken > manifest", ("fail", "install-failed")),
        (False, "echo 2 > manifest", ("fail", "rule-failed")),
    ],
)
def test_again_installs_the_agents_inputs(here, again, work, verdict):
    install = {"run": "mkdir deps && grep '[0-9]' manifest > deps/version", "inputs": "manifest", "again": again}
    task = {"id": "t", "install": install, "workspace": FILES, "setup": "cp deps/version copied", "prompt": work}
    here.project.tasks({**task, "verify": "command_exit_0:grep 2 deps/version && grep 2 copied && grep 2 manifest"})
    assert here.pytest(SHELL).verdicts == {"t": verdict}


def test_the_cache_is_listed_and_pruned(here):
    here.project.tasks({"install": "head -c 2000000 /dev/zero > big", "verify": "file_exists:big"})
    assert here.pytest("--agent=noop").code == 0
    assert "1.9 MB" in here.project.codebench("cache", env=here.env).stdout.splitlines()[1]
    here.project.codebench("cache", "prune", "--older-than=1", env=here.env)
    assert [entry["about"] for entry in cached(here)] == ["head -c 2000000 /dev/zero > big"]
    assert here.project.codebench("cache", "prune", env=here.env).stdout.count("Removed 1.9 MB") == 1
    assert (cached(here), here.pytest("--agent=noop").code) == ([], 0)


@pytest.mark.full
def test_in_an_image_it_is_kept_as_another_and_made_anew_if_that_is_gone(project, tmp_path):
    with engine("podman") as found:
        env = {"CODEBENCH_CACHE": str(tmp_path / "cache")}
        task = {"image": found.busybox, "workdir": "/app", "workspace": FILES, "install": f"{RANDOM} | tee /mark >own"}
        project.tasks(
            {**task, "prompt": "cat /mark", "build": "cp own built", "verify": "command_exit_0:cmp /mark built"}
        )
        first, second = (project.pytest(SHELL, "evals", env=env) for _ in range(2))
        assert (first.code, replies(first)) == (0, replies(second)), first.output
        [manifest] = (tmp_path / "cache").glob("installs/*/install.json")
        found.run("rmi", image := json.loads(manifest.read_text())["saved"])
        third = project.pytest(SHELL, "evals", env=env)
        assert third.code == 0 and replies(third) != replies(first)
        project.codebench("cache", "prune", env=env)
        assert subprocess.run(["podman", "image", "exists", image]).returncode == 1
