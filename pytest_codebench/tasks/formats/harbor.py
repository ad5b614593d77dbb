"""Harbor and Terminal-Bench 2: a folder with an instruction, an image, and a script that writes a reward."""

import re
import shlex
import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field

from ...core.config import Many
from ...core.errors import FileError
from ..reading import Row, read_text
from ..suite import LoadedTask, validated
from .rows import Foreign, make_task

TESTS = ".codebench-tests"
"""Sources can only be laid in the workspace, so the tests and the solution pass through it on their way."""
_SOLUTION = ".codebench-solution"

_PLACES = ("", "*/", "*/*/")
_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)*", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}")
_UNSUPPORTED = """steps agent.user verifier.user verifier.collect environment.gpus environment.tpu environment.env
environment.mcp_servers environment.healthcheck environment.skills_dir"""


class Section(Foreign, frozen=True):
    """The keys of [agent], [verifier], [solution] and [environment] that we use."""

    timeout_sec: float | None = Field(None, gt=0)
    build_timeout_sec: float | None = Field(None, gt=0)
    network_mode: str | None = None
    allow_internet: bool = True
    env: dict[str, str] = {}
    docker_image: str | None = None
    workdir: str = "."
    os: str = "linux"
    cpus: float | None = None
    memory_mb: int | None = None
    memory: str | None = Field(None, pattern=r"^\d+(\.\d+)? ?[GMgm]i?[Bb]?$")
    storage_mb: int | None = None
    environment_mode: str | None = None
    environment: "Section | None" = None


class Artifact(Foreign, frozen=True):
    source: str


class Config(Foreign, frozen=True):
    task: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    agent: Section = Section()
    verifier: Section = Section()
    solution: Section = Section()
    environment: Section = Section()
    artifacts: Many[str | Artifact] = ()


def load(path: Path) -> list[LoadedTask] | None:
    if path.name == "task.toml":
        return [_task(path)]
    levels = (sorted(path.glob(f"{place}task.toml")) for place in _PLACES if path.is_dir())
    return [_task(file) for file in next(filter(None, levels), ())] or None


def _task(file: Path) -> LoadedTask:
    try:
        row = Row(tomllib.loads(read_text(file, 1 << 20)), 0)
    except (ValueError, RecursionError) as error:
        raise FileError(file, None, f"not valid TOML: {error}") from None
    config, folder = validated(Config, row, file), file.parent
    labels = (config.metadata.get(key) or [] for key in ("category", "difficulty", "tags"))
    keys = {
        "id": config.task.get("name") or folder.name,
        "tags": [tag for label in labels for tag in (label if isinstance(label, list) else [label])],
    }
    if problem := _missing(folder, config) or _unsupported(row.value, config):
        return make_task(file, row, {**keys, "prompt": "-", "verify": "unchecked"}, problem)
    return make_task(file, row, keys | _content(folder, config))


def _content(folder: Path, config: Config) -> dict[str, Any]:
    environment = config.environment
    keys = {
        "prompt": _instruction(folder),
        "image": environment.docker_image or {"dockerfile": folder / "environment/Dockerfile"},
        "workdir": environment.workdir,
        "network": _network(config, config.agent) == "public",
        "limits": _limits(config),
        "checks": _scripts(folder / "tests/test.sh", TESTS),
        "verify": {"harbor": _verifier(config)},
    }
    if (folder / "solution/solve.sh").is_file():
        variables = shlex.join(f"{name}={value}" for name, value in _variables(config.solution).items())
        keys["solution"] = _scripts(folder / "solution/solve.sh", _SOLUTION)
        keys["solve"] = (
            f"rm -rf /solution && mv {_SOLUTION} /solution && mkdir -p /logs/agent /logs/artifacts && "
            f"chmod +x /solution/solve.sh && env {variables} /solution/solve.sh"
        )
    return keys


def _instruction(folder: Path) -> str:
    return _CANARY.sub("", read_text(folder / "instruction.md")).strip()


def _scripts(main: Path, to: str) -> list[dict[str, Any]]:
    """A script's folder. No shell runs a script with the mark or line ends that Windows gives it."""
    sources: list[dict[str, Any]] = [{"path": main.parent, "to": to}]
    if not re.match(rb"#[^\r\n\0]*\n", main.read_bytes()):
        sources.append({"files": {f"{to}/{main.name}": read_text(main)}})
    return sources


def _verifier(config: Config) -> dict[str, Any]:
    verifier = config.verifier
    argument: dict[str, Any] = {"env": _variables(verifier)}
    mode = verifier.environment_mode or ("separate" if verifier.environment else "shared")
    if mode == "separate":
        sources = [each if isinstance(each, str) else each.source for each in config.artifacts]
        argument["artifacts"] = ["/logs/artifacts", *sources]
        argument["image"] = verifier.environment and verifier.environment.docker_image
    return argument


def _limits(config: Config) -> dict[str, Any]:
    environment = config.environment
    older = re.match(r"([\d.]+) ?(.)", (environment.memory or "").upper())
    limits = {
        "turns": 200,  # Harbor limits only the time.
        "seconds": config.agent.timeout_sec or 900,
        "verify_seconds": config.verifier.timeout_sec or 600,
        "setup_seconds": environment.build_timeout_sec,
        "cpus": environment.cpus,
        "memory_mb": environment.memory_mb or (older and int(float(older[1]) * (1024 if older[2] == "G" else 1))),
        "workspace_mb": environment.storage_mb,
    }
    return {name: value for name, value in limits.items() if value}


def _network(config: Config, phase: Section) -> str:
    base = phase.environment or config.environment
    return phase.network_mode or base.network_mode or ("public" if base.allow_internet else "no-network")


def _variables(section: Section) -> dict[str, str]:
    """A task is never handed this machine's variables, so only the default in ${NAME:-default} counts."""
    return {name: _VARIABLE.sub(lambda found: found[2] or "", value) for name, value in section.env.items()}


def _missing(folder: Path, config: Config) -> str | None:
    if any(folder.glob("*/docker-compose.y*ml")):
        return "it has a docker-compose file; only tasks with a single container can run"
    if (folder / "steps").is_dir():
        return "it has several steps, which is not supported"
    needed = ["instruction.md", "tests/test.sh", *["environment/Dockerfile"] * (not config.environment.docker_image)]
    if name := next((name for name in needed if not (folder / name).is_file()), None):
        return f"it has no {name}"
    return None if _instruction(folder) else "its instruction.md is empty"


def _unsupported(said: dict[str, Any], config: Config) -> str | None:
    """Running without one of these would give a result that looks right and means something else."""
    for key in _UNSUPPORTED.split():
        table, _, name = key.rpartition(".")
        if (value := (said.get(table, {}) if table else said).get(name)) and value != "root":
            return f"its task.toml sets {key}, which is not supported"
    for value in (*config.verifier.env.values(), *config.solution.env.values()):
        if (found := _VARIABLE.search(value)) and found[2] is None:
            return f"it wants this machine's variable {found[1]}; tasks are given none"
    modes = _network(config, config.agent), _network(config, config.verifier)
    if "allowlist" in modes or modes == ("no-network", "public"):
        return "it limits the network by host or by phase; the network is either on or off for a whole task"
    return None if config.environment.os == "linux" else f"it needs a {config.environment.os} container"
