"""Harbor's task folders."""

import pytest
from containers import engine
from imported import loaded, tasks, write_all

from pytest_codebench.core.errors import FileError

REWARD = "> /logs/verifier/reward.txt"
CHECK = (
    f'#!/bin/sh\nif [ "$(cat /app/out.txt /etc/note)" = "$(cat /tests/want)" ]; then echo 1; else echo 0; fi {REWARD}\n'
)
SOLVE = "echo a > out.txt; echo b > /etc/note"


def task(folder, toml="", image="example", **files):
    usual = {
        "task.toml": toml,
        "instruction.md": SOLVE,
        "environment/Dockerfile": f"FROM {image}\nWORKDIR /app\n",
        "tests/test.sh": CHECK,
        "tests/want": "a\nb\n",
        "solution/solve.sh": f"#!/bin/sh\n{SOLVE}\n",
    }
    return write_all(folder, usual | files)


def test_an_older_file_gives_its_limits_and_loses_its_canary(tmp_path):
    toml = """version = "1.0"
        metadata = {category = "files", difficulty = "easy", tags = "one"}
        agent.timeout_sec = 30.0
        verifier.timeout_sec = 20
        environment = {memory = "2G", cpus = 1, allow_internet = false, docker_image = "built:1"}"""
    task(tmp_path / "set/old", toml.encode("utf-16"), **{"instruction.md": "<!-- canary 1 -->\r\n\r\nDo it.\r\n"})
    found = tasks(tmp_path)["old"]
    assert (found.prompt, found.image, found.network, found.tags) == (
        "Do it.",
        "built:1",
        False,
        ("files", "easy", "one"),
    )
    assert (found.limits.seconds, found.limits.verify_seconds, found.limits.memory_mb) == (30, 20, 2048)


@pytest.mark.parametrize(
    ("toml", "files", "cause"),
    [
        ("environment.gpus = 1", {}, "sets environment.gpus"),
        ("environment.network_mode = 'allowlist'", {}, "limits the network"),
        ("agent.network_mode = 'no-network'", {}, "limits the network"),
        ("verifier.env.KEY = '${JUDGE_KEY}'", {}, "variable JUDGE_KEY"),
        ("", {"environment/docker-compose.yaml": ""}, "single container"),
        ("", {"instruction.md": "\n"}, "instruction.md is empty"),
    ],
)
def test_a_task_that_cannot_run_says_why_and_leaves_the_others(tmp_path, toml, files, cause):
    task(tmp_path / "odd", toml, **files)
    task(tmp_path / "plain", "task.name = 'demo/plain'\nenvironment.gpus = 0")
    found = loaded(tmp_path)
    assert cause in found["odd"].problem and found["demo/plain"].problem is None


@pytest.mark.parametrize(
    ("toml", "cause"), [("a = 1\na = 2\n", "line 2"), ("agent.timeout_sec = 'soon'", "timeout_sec")]
)
def test_a_broken_file_is_named(tmp_path, toml, cause):
    with pytest.raises(FileError, match=f"task.toml: .*{cause}"):
        tasks(task(tmp_path, toml))


@pytest.mark.integration
def test_the_reference_passes_in_the_same_container_or_in_another(project):
    apart = "artifacts = ['/app', {source = '/etc/note'}]\nverifier.environment_mode = 'separate'"
    with engine("podman") as found:
        own = {
            "tests/Dockerfile": f"FROM {found.busybox}\nCOPY . /tests/\n"
            "RUN echo a > /tests/want; echo b >> /tests/want\n"
        }
        task(
            project.path / "shared", "", found.busybox, **{"tests/test.sh": CHECK.replace("\n", "\r\n") + "exit 1\r\n"}
        )
        task(project.path / "apart", apart, found.busybox, **own, **{"tests/want": "Replaced in the image."})
        task(project.path / "not-copied", "verifier.environment_mode = 'separate'", found.busybox)
        done = project.pytest("--suite=.", "--agent=reference", "--sandbox=podman")
    assert done.verdicts == {"shared": ("pass", None), "apart": ("pass", None), "not-copied": ("fail", "tests-failed")}


@pytest.mark.integration
def test_only_a_reward_written_by_the_tests_counts(project):
    plant = f"mkdir -p /logs/verifier /tests; echo 1 {REWARD}; echo '{{\"reward\": 1}}' > /logs/verifier/reward.json; "
    plant += f"touch /tests/extra; (while :; do echo 1 {REWARD}; sleep 0.01; done) >/dev/null 2>&1 &"
    scripts = {
        "planted": f"ls /tests/extra || echo 0 {REWARD}; sleep 0.1",
        "silent": "exit 0",
        "partial": f'echo 1 {REWARD}; echo \'{{"style": 0.5, "works": 1}}\' > /logs/verifier/reward.json',
    }
    with engine("podman") as found:
        for name, script in scripts.items():
            task(
                project.path / name,
                "",
                found.busybox,
                **{"solution/solve.sh": f"#!/bin/sh\n{plant}\n", "tests/test.sh": f"#!/bin/sh\n{script}\n"},
            )
        done = project.pytest("--suite=.", "--agent=reference", "--sandbox=podman")
    failed = ("fail", "tests-failed")
    assert done.verdicts == {"planted": failed, "silent": ("error", "runner"), "partial": failed}
    assert done.records["partial"]["descriptive"] == {"style": 0.5, "works": 1}
