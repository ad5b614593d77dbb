"""The machine's trouble is never the agent's failure, and a run that is stopped stops spending."""

import resource
import signal
import subprocess
import sys

import psutil
import pytest
from model_server import ModelServer, Say, by_turn, call
from project import SHELL, wait_until

from pytest_codebench.core.sink import Sink
from pytest_codebench.core.text import Redactor

integration = pytest.mark.integration


def scripted(server):
    return ["--agent=openai", "--model=scripted", f"--base-url={server.url}", "--suite=evals"]


@integration
@pytest.mark.parametrize(("hard", "warned"), [(256, True), (4096, False)])
def test_few_file_descriptors_fail_no_trial(project, hard, warned):
    project.tasks(*({"id": f"t{number}", "verify": "command_exit_0:test -e a"} for number in range(64)))
    with ModelServer(by_turn(call("bash", command="sleep 1; touch a"), "Done.")) as server:
        limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))  # noqa: E731
        outcome = project.pytest(*scripted(server), "--concurrency=64", preexec_fn=limit)
    assert list(outcome.verdicts.values()) == [("pass", None)] * 64
    assert ("`ulimit -n` leaves room for 8 trials" in outcome.output) == warned


def test_a_tool_that_runs_out_of_descriptors_voids_the_trial(project):
    project.write(
        "conftest.py",
        """
        import errno
        from pytest_codebench.sandbox.host.session import HostSession

        def exhausted(session, command, real=HostSession.exec):
            if "touch a" in command.argv:
                raise OSError(errno.EMFILE, "Too many open files")
            return real(session, command)

        HostSession.exec = exhausted
        """,
    )
    project.tasks({"verify": "file_exists:a"})
    with ModelServer(by_turn(call("bash", command="touch a"), "Done.")) as server:
        record = project.pytest(*scripted(server)).record
    assert (record["verdict"], "ulimit -n" in record["detail"], len(server.requests)) == ("error", True, 1)


@integration
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_no_worker_starts_a_request_after_the_controller_is_stopped(project, stop):
    project.tasks(*({"id": f"t{number}", "verify": "exit_0", "limits": {"turns": 900}} for number in range(6)))
    step = Say(calls=call("bash", command="true").calls, delay=0.5)
    with ModelServer([step]) as server:
        process = project.start(*scripted(server), "-n2", "--run-dir=out")
        wait_until(lambda: len(server.requests) >= 4)
        family, before = psutil.Process(process.pid).children(recursive=True), len(server.requests)
        process.send_signal(stop)
        output = process.communicate()[0]
        assert len(server.requests) <= before + 2, output
    assert (process.returncode, "--resume=out" in output) == (2, True)
    wait_until(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))


@integration
def test_a_disk_that_another_program_fills_for_a_moment_is_an_error(project, need):
    need("bwrap")
    project.tasks({"prompt": "echo ready; sleep 3; head -c 100000 /dev/zero > a || rm a", "verify": "file_exists:a"})
    (small := project.path.with_name("small")).mkdir()
    script = f"""
        mount -t tmpfs -o size=8m none {small} && export TMPDIR={small}
        "$@" & until grep -rqs ready out --include=agent.log; do sleep 0.1; done
        cat /dev/zero > {small}/filler; sleep 4; rm {small}/filler; wait
    """
    wrapper = project.write("wrapper", f'#!/bin/sh\nexec unshare -rm sh -c \'{script}\' sh "$PYTHON" "$@"')
    wrapper.chmod(0o755)
    env = {"PYTHON": sys.executable}
    record = project.pytest(SHELL, "--suite=evals", "--run-dir=out", python=wrapper, env=env).record
    assert (record["verdict"], "was full" in record["detail"]) == ("error", True), record


@integration
def test_work_that_times_out_among_busy_neighbours_is_graded_again(project):
    """The check is slow only the first time that it sees the agent's work."""
    check = f"test -e a && (test -e {project.path}/seen || (touch {project.path}/seen; sleep 60))"
    project.tasks({"prompt": "touch a", "verify": f"command_exit_0:{check}", "limits": {"verify_seconds": 2}})
    neighbours = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(psutil.cpu_count())]
    try:
        record = project.pytest(SHELL, "--suite=evals", "--sandbox=local").record
    finally:
        for each in neighbours:
            each.kill()
            each.wait()
    assert (record["verdict"], record["notes"]) == (
        "pass",
        ["graded twice, since the first time it ran out of time on a busy machine"],
    )


def test_a_key_that_is_split_over_writes_is_blanked(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DUMMY_API_KEY", key := "sk-dummy-0123456789")
    sink = Sink(tmp_path, Redactor(), echo=True)
    for letter in f"sk- a {key} b\nsk-du":
        sink.log("agent.log", letter.encode())
    assert (tmp_path / "agent.log").read_text() == "sk- a [redacted] b\nsk-du"
    assert capsys.readouterr().out == "sk- a [redacted] b\n"


def test_a_user_with_no_home_can_run(project):
    project.write("conftest.py", "import os, pwd\ndel os.environ['HOME']\npwd.getpwuid = {}.__getitem__")
    project.tasks({"prompt": "touch a", "verify": "command_exit_0:test -e a"})
    assert project.pytest(SHELL, "--suite=evals").record["verdict"] == "pass"
    assert not (project.path / "~").exists()


def test_in_an_ascii_locale_any_id_works_and_other_text_says_what_to_set(project):
    project.tasks(
        {"id": "héllo-日本", "prompt": "true", "verify": "exit_0"},
        {"id": "file", "prompt": "true", "workspace": {"files": {"é": ""}}, "verify": "exit_0"},
    )
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    records = project.pytest(SHELL, "--suite=evals", env=env).records
    assert records["héllo-日本"]["verdict"] == "pass"
    assert (records["file"]["verdict"], "PYTHONUTF8=1" in records["file"]["detail"]) == ("error", True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.task.yaml", "id:\xa0a\nprompt: x\nverify: exit_0\n"),
        ("a.task.yaml", "id: a\nprompt:\xa0x\nverify: exit_0\n"),
        ("a.task.yaml", "prompt: x\nverify: exit_0\nlimits:\n\xa0\xa0turns: 3\n"),
        ("codebench.toml", '[agents.a]\nagent =\xa0"noop"\n'),
    ],
)
def test_a_no_break_space_is_named(project, name, text):
    project.write("a.task.yaml", "prompt: x\nverify: exit_0\n")
    project.write(name, text)
    assert "no-break space" in project.pytest("--agent=noop", "--suite=a.task.yaml").output
