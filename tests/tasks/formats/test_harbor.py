"""Harbor's task folders."""

import pytest
from containers import engine
from harbor_tasks import CHECK, REWARD, task
from imported import loaded, tasks, write_all

from pytest_codebench.core.errors import FileError

COMPOSE = "environment/docker-compose.yaml"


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
        ("environment.os = 'windows'", {}, "a windows container"),
        ("steps = [{name = 'a'}]", {}, "no steps/a/instruction.md"),
        ("a = ", {}, "not valid TOML"),
        ("", {COMPOSE: ""}, "expected `services`"),
        ("", {COMPOSE: "services: {main: {privileged: true}}"}, "'main' sets `privileged`"),
        ("", {COMPOSE: "services: {main: {network_mode: '${MODE:-host}'}}"}, "`network_mode: host`"),
        ("", {COMPOSE: "services: {main: {volumes: ['../tests:/x']}}"}, "../tests on this machine"),
        ("", {COMPOSE: "services: {main: {volumes: [{type: bind, source: /srv, target: /x}]}}"}, "/srv on this"),
        ("", {COMPOSE: "services: {main: {env_file: ~/vars}}"}, "~/vars on this machine"),
        ("", {COMPOSE: "services: {main: }\nvolumes: {v: {driver_opts: {o: bind}}}"}, "`driver_opts`"),
        ("", {COMPOSE: "services: {db: {build: ../../plain/environment}}"}, "outside the task's folder"),
        ("", {COMPOSE: "services: {a: {depends_on: [b]}, b: {links: [a]}}"}, "in a circle"),
        ("", {"instruction.md": "\n"}, "instruction.md is empty"),
    ],
)
def test_a_task_that_cannot_run_says_why_and_leaves_the_others(tmp_path, toml, files, cause):
    task(tmp_path / "odd", toml, **files)
    task(tmp_path / "plain", "task.name = 'demo/plain'\nenvironment.gpus = 0")
    found = loaded(tmp_path)
    assert cause in found["odd"].problem and found["demo/plain"].problem is None


def test_tasks_are_found_at_any_depth_and_beside_other_kinds(tmp_path):
    for place in ("a", "x/y/z/deep", "x/a", "a/environment/inner"):
        task(tmp_path / place)
    write_all(tmp_path / "older", {"task.yaml": "instruction: Do it.\nrun_tests_in_same_shell: true"})
    assert set(loaded(tmp_path)) == {"a", "x/a", "deep", "older"}
    assert "run_tests_in_same_shell" in loaded(tmp_path / "older/task.yaml")["older"].problem
    write_all(tmp_path, {"own.task.yaml": "prompt: Do it.\nverify: file_exists:a\nworkspace: x/a"})
    assert set(loaded(tmp_path)) == {"a", "own", "deep", "older"}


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
