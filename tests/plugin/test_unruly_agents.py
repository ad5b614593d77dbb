"""Whatever an agent does, it gets a verdict; however pytest ends, nothing of ours is left."""

import signal
import time
import uuid
from contextlib import suppress

import psutil
import pytest
from project import SHELL, wait_until

from pytest_codebench.runs.folder import load_run

integration = pytest.mark.integration


def unique_sleep():
    return f"sleep 600.{uuid.uuid4().int % 10**9}"


def alive(command):
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == command.split()]


@pytest.mark.parametrize(
    "sandbox", ["auto", pytest.param("landlock", marks=integration), pytest.param("local", marks=integration)]
)
def test_each_gets_a_verdict_with_pytest_staying_small(project, sandbox):
    sleep, short = unique_sleep(), {"seconds": 2}
    scripts = {
        "flood": ("touch a; yes", short),
        "endless": (f"touch a; trap '' TERM; {sleep}", short),
        "daemons": (f"touch a; setsid {sleep} & (nohup {sleep} &) ; exit 0", {}),
        "deleting": ('rm -rf "$PWD"', {}),
        "locking": ("touch a; mkdir d; touch d/x; chmod 000 a d/x d .", {}),
        "pipes": ("mkfifo a; ln -s /dev/zero b; ln -s c c", {}),
        "parent-killer": (f"touch a; setsid {sleep} & kill -9 $PPID", {}),
        "growing": (
            "touch a; n=0; while :; do n=$((n+1)); head -c 900000 /dev/zero > $n; sleep 0.01; done",
            {"workspace_mb": 5},
        ),
        "sparse": ("touch a; truncate -s 300M big", {"workspace_mb": 400}),
        "deep": ("touch a; python -c \"import os\nfor _ in range(3000): os.mkdir('dd'); os.chdir('dd')\"", {}),
    }
    project.tasks(
        *(
            {"id": name, "prompt": script, "limits": limits, "verify": "file_exists:a"}
            for name, (script, limits) in scripts.items()
        )
    )
    temp = project.path.with_name("temp")
    temp.mkdir()
    with (project.path / "output.txt").open("w") as output:
        process = project.start(
            SHELL,
            "--suite=evals",
            f"--sandbox={sandbox}",
            "--run-dir=out",
            env={"TMPDIR": str(temp)},
            stdout=output,
            stderr=output,
        )
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02)
    records = load_run(project.path / "out").records
    assert {each.task: each.reason for each in records if each.verdict != "pass"} == {
        "deleting": "rule-failed",
        "pipes": "rule-failed",
        "growing": "workspace-too-large",
        "deep": "workspace-too-large",
    }
    assert [each.task for each in records if each.stop == "timeout"] == ["flood", "endless"]
    assert len(records) == len(scripts)
    assert 0 < peak < 200 << 20
    assert not alive(sleep)
    assert not list(temp.iterdir())


@integration
@pytest.mark.parametrize(
    ("sandbox", "how", "ending"),
    [
        *((sandbox, [], signal.SIGKILL) for sandbox in ("bubblewrap", "landlock", "local")),
        ("auto", ["-n1"], signal.SIGKILL),
        ("auto", [], signal.SIGINT),
        ("auto", [], signal.SIGTERM),
        ("auto", ["--timeout=3"], None),
        ("auto", ["--timeout=3", "--timeout-method=thread"], None),
    ],
)
def test_no_process_outlives_pytest_and_finished_results_are_on_disk(project, sandbox, how, ending):
    sleep = unique_sleep()
    project.tasks(
        {"id": "first", "prompt": "true", "verify": "exit_0"},
        {"id": "second", "prompt": f"setsid {sleep} & {sleep}", "verify": "exit_0"},
    )
    process = project.start(
        SHELL, "--suite=evals", f"--sandbox={sandbox}", "--run-dir=out", *how, env={"TMPDIR": str(project.path.parent)}
    )
    wait_until(lambda: len(alive(sleep)) == 2)
    family = psutil.Process(process.pid).children(recursive=True)
    if ending:
        process.send_signal(ending)
    process.communicate()
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family), seconds=20)
    assert [each.verdict for each in load_run(project.path / "out").records][:1] == ["pass"]
    assert not alive(sleep)


def test_a_python_agent_that_ignores_its_deadline_is_graded_on_what_it_left(project):
    project.write(
        "mine.py", "import time\ndef act(context):\n    context.workspace.write('a', '')\n    time.sleep(600)"
    )
    project.tasks({"verify": "file_exists:a", "limits": {"seconds": 0.1}})
    record = project.pytest("--agent=mine:act", "--suite=evals").record
    assert (record["verdict"], record["stop"]) == ("pass", "timeout")


def test_a_model_gets_no_shell_on_an_unprotected_machine_unless_asked(project):
    project.write(
        "conftest.py",
        """
        class Broken:
            def problem(self):
                return "not here"

        def pytest_codebench_sandboxes():
            return dict.fromkeys(["bubblewrap", "landlock", "docker", "podman"], Broken)
        """,
    )
    project.tasks({"prompt": "true", "verify": "exit_0"})
    refused = project.pytest(SHELL, "--suite=evals")
    assert (refused.code, "pass --sandbox=local" in refused.output) == (4, True)
    assert "landlock: not here" in project.pytest("--agent=noop", "--suite=evals", "--sandbox=landlock").output
    free = project.pytest("--agent=noop", "--suite=evals")
    assert (free.record["sandbox"], "sandbox: local (no isolation)" in free.output) == ("local", True)
