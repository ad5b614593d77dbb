"""A Terminal-Bench 1 folder as one of our tasks."""

import re
from pathlib import Path

from pydantic import Field

from ....core.errors import FileError
from ...compose import LOGS, Table, unescaped
from ...model import Dockerfile
from ...reading import read_rows, read_text
from ...suite import LoadedTask, validated
from ..rows import Foreign, make_task
from . import parts
from .parts import TESTS, Keys, Unrunnable, existing

PARSERS = ("pytest", "swebench", "sweperf", "mlebench")

_CLIENT = "t-bench-client"
_VARIABLES = {
    "T_BENCH_TASK_DOCKER_CLIENT_CONTAINER_NAME": _CLIENT,
    "T_BENCH_TASK_DOCKER_CLIENT_IMAGE_NAME": _CLIENT,
    "T_BENCH_TASK_DOCKER_NAME_PREFIX": "t-bench",
    "T_BENCH_CONTAINER_LOGS_PATH": "/logs",
    "T_BENCH_CONTAINER_AGENT_LOGS_PATH": "/agent-logs",
    "T_BENCH_TEST_DIR": "/tests",
    "T_BENCH_TASK_LOGS_PATH": f"{LOGS}/sessions",
    "T_BENCH_TASK_AGENT_LOGS_PATH": f"{LOGS}/agent",
}
_NEED_NO_COMPOSE = {"build", "image", "container_name", "environment", "working_dir", "platform", "ports", "expose"}
_KEYSTROKE = re.compile(r"[CM]-\w|Escape|Enter|Up|Down|Left|Right|Tab|BSpace")


class Config(Foreign, frozen=True):
    instruction: str = Field(pattern=r"\S")
    parser_name: str = "pytest"
    max_agent_timeout_sec: float = Field(360, gt=0)
    max_test_timeout_sec: float = Field(60, gt=0)
    run_tests_in_same_shell: bool = False


class Typed(Foreign, frozen=True):
    command: str
    append_enter: bool = True


def load(file: Path) -> LoadedTask:
    [row, *_] = read_rows(file)
    config = validated(Config, row, file)
    names = {"id": file.parent.name, "tags": parts.tags(row.value)}
    try:
        return make_task(file, row, _keys(file.parent, config) | names)
    except (Unrunnable, FileError) as error:
        return parts.unrunnable(file, row, names, str(error))


def _keys(folder: Path, config: Config) -> Keys:
    if config.parser_name not in PARSERS:
        raise Unrunnable(f"its parser_name is {config.parser_name}; we have {', '.join(PARSERS)}")
    if config.run_tests_in_same_shell:
        raise Unrunnable("it sets run_tests_in_same_shell, and an agent's commands have no lasting shell here")
    script = {f"{TESTS}/run-tests.sh": read_text(existing(folder / "run-tests.sh", folder))}
    seconds = {"seconds": config.max_agent_timeout_sec, "verify_seconds": config.max_test_timeout_sec}
    return {
        "prompt": parts.without_canary(config.instruction),
        "network": True,
        "limits": {"turns": parts.TURNS, "workspace_mb": parts.STORAGE_MB, **seconds},
        "checks": [{"files": script}, *parts.scripts(folder / "tests", "run-tests.sh", TESTS)],
        "verify": {"harbor": {"parser": config.parser_name}},
        **_place(folder),
        **_solution(folder),
    }


def _place(folder: Path) -> Keys:
    file, container = folder / "docker-compose.yaml", {"folders": ["/logs", "/agent-logs"]}
    if not file.is_file():
        image = Dockerfile(dockerfile=existing(folder / "Dockerfile", folder))
        return {"image": image, "workdir": ".", "env": {"TEST_DIR": "/tests"}, "container": container}
    variables = parts.dotenv(folder) | _VARIABLES
    project, images = parts.checked_compose(file, variables, folder)
    services = project["services"]
    name = next((name for name, service in services.items() if service.get("container_name") == _CLIENT), "client")
    if not images.get(name):
        raise Unrunnable("its docker-compose.yaml has no client service with an image")
    keys = {"image": images[name], "workdir": services[name].get("working_dir", ".")}
    if len(services) == 1 and _is_plain(services[name]):
        env = {name: unescaped(text) for name, text in services[name]["environment"].items()}
        return keys | {"env": env, "container": container}
    return keys | {"container": container | {"compose": {"file": file, "service": name, "variables": variables}}}


def _is_plain(service: Table) -> bool:
    """Whether it only idles, as the template's does."""
    command = service.get("command", "")
    idles = (command if isinstance(command, str) else " ".join(map(str, command))) == "sh -c sleep infinity"
    mounts_only_logs = all(str(volume).startswith(LOGS) for volume in service.get("volumes", ()))
    named = all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in service["environment"])
    others = service.keys() - _NEED_NO_COMPOSE - {"command", "volumes", "depends_on"}
    return idles and mounts_only_logs and named and not others


def _solution(folder: Path) -> Keys:
    if (folder / "solution.sh").is_file():
        return {
            "solution": {"files": {"oracle/solution.sh": read_text(folder / "solution.sh")}},
            "solve": "bash /oracle/solution.sh",
        }
    if not (file := folder / "solution.yaml").is_file():
        return {}
    typed = [validated(Typed, row, file) for row in read_rows(file)]
    if any(not each.append_enter or _KEYSTROKE.fullmatch(each.command) for each in typed):
        return {}  # Keystrokes need a terminal.
    script = "".join(f"{each.command}\n" for each in typed)
    return {"solution": {"files": {"oracle/solution.sh": script}}, "solve": "bash < /oracle/solution.sh"}
