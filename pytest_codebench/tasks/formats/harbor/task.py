"""A Harbor folder as one of our tasks."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ....core.config import parse_toml
from ....core.errors import FileError
from ...compose import LOGS
from ...model import Dockerfile
from ...reading import Row, read_text
from ...suite import LoadedTask, validated
from ...variables import VARIABLE, required
from ..rows import make_task
from . import parts
from .config import Artifact, Config, Environment, Healthcheck, McpServer, Step, megabytes
from .parts import TESTS, Keys, Unrunnable, existing, scripts
from .released import as_released

_COMPOSE = "docker-compose.yaml"
_OPEN = ("*",)


def load(file: Path) -> LoadedTask:
    try:
        row = Row(parse_toml(read_text(file, 1 << 20)), 0)
    except (ValueError, RecursionError) as error:
        raise FileError(file, None, f"not valid TOML: {error}") from None
    config = validated(Config, row, file)
    names = {"id": config.task.get("name") or file.parent.name, "tags": parts.tags(config.metadata)}
    try:
        keys = _with_steps(file.parent, config) if config.steps else _Stage(file.parent, config, Step()).keys()
    except (Unrunnable, FileError) as error:
        return parts.unrunnable(file, row, names, str(error))
    loaded = make_task(file, row, keys | names)
    return replace(loaded, hashed_as=as_released(loaded.task, config, file.parent))


def _with_steps(folder: Path, config: Config) -> Keys:
    stages = [_Stage(folder, config, step) for step in config.steps]
    if len({step.name for step in config.steps} - {""}) < len(stages):
        raise Unrunnable("each of its steps needs a name of its own")
    steps: list[Keys] = [{"name": stage.step.name, "task": stage.keys()} for stage in stages]
    if config.multi_step_reward_strategy == "final":
        steps[:-1] = [{**step, "counts": False} for step in steps[:-1]]
    whole = stages[0].place()
    whole["container"]["needs"] = sorted({name for step in steps for name in step["task"]["container"]["needs"]})
    return whole | {
        "prompt": steps[0]["task"]["prompt"],
        "verify": "unchecked",
        "expected_tests": [step["name"] for step in steps if step.get("counts", True)],
        "steps": steps,
    }


@dataclass
class _Stage:
    """One step, or a whole task that has none."""

    top: Path
    config: Config
    step: Step

    @property
    def folder(self) -> Path:
        return self.top / "steps" / self.step.name if self.step.name else self.top

    def keys(self) -> Keys:
        instruction = existing(self.folder / "instruction.md", self.top)
        if not (prompt := parts.without_canary(read_text(instruction))):
            raise Unrunnable(f"its {instruction.relative_to(self.top).as_posix()} is empty")
        keys = self.place() | {"prompt": prompt, "checks": self._tests(), "verify": {"harbor": self._verifier()}}
        solution = self.folder / "solution" if (self.folder / "solution").is_dir() else self.top / "solution"
        if (solution / "solve.sh").is_file():
            keys["solution"] = scripts(solution, "solve.sh", "solution")
            keys["solve"] = "DEBIAN_FRONTEND=noninteractive /solution/solve.sh"
        if self.step.name:
            files = self.folder / "workdir"
            keys["workspace"] = [files] if files.is_dir() else []
            keys["setup"] = ["bash ./setup.sh"] if (files / "setup.sh").is_file() else []
            keys["services"] = _services(self.step.healthcheck)
        return keys

    def place(self) -> Keys:
        """The keys that say where it runs."""
        config, environment, folder = self.config, self.config.environment, self.top / "environment"
        image, compose = self._built_from(folder, environment, environment.docker_image)
        if image is None:
            raise Unrunnable("it has no environment/Dockerfile")
        stages = [replace(self, step=step) for step in config.steps] or [self]
        online = all(hosts == _OPEN for stage in stages for hosts in stage._hosts_in_the_container())
        container = {
            "agent": {"user": self.step.agent.user or config.agent.user, "hosts": () if online else self._agent_hosts},
            "grading": {} if self._apart else self._grading(online),
            "solve_env": config.solution.env,
            "needs": self._needs(),
            "folders": parts.FOLDERS,
            "compose": compose,
            "skills": environment.skills_dir,
            "mcp": {server.name: self._server(server) for server in environment.mcp_servers},
        }
        keys: Keys = {"image": image, "workdir": environment.workdir, "network": online, "container": container}
        if folder.is_dir() and not compose and not (folder / "Dockerfile").exists() and any(folder.iterdir()):
            keys["workspace"] = [folder]
        services = _services(environment.healthcheck, None if compose else parts.health_of(image))
        return keys | {"env": environment.env, "limits": self._limits(), "services": services}

    def _built_from(
        self, folder: Path, environment: Environment, name: str | None
    ) -> tuple[str | Dockerfile | None, Keys | None]:
        """The image, and the compose file that runs it."""
        if environment.os.lower() != "linux":
            raise Unrunnable(f"it needs a {environment.os} container")
        if environment.gpus or environment.tpu:
            raise Unrunnable(
                f"its task.toml sets environment.{'gpus' if environment.gpus else 'tpu'}, which is not supported"
            )
        image = name or (Dockerfile(dockerfile=folder / "Dockerfile") if (folder / "Dockerfile").is_file() else None)
        if not (folder / _COMPOSE).is_file():
            return image, None
        variables = parts.dotenv(folder) | environment.env | _compose_variables(environment)
        own = parts.checked_compose(folder / _COMPOSE, variables, self.top)[1].get("main")
        return (image or own) if isinstance(own, str) else (own or image), {
            "file": folder / _COMPOSE,
            "variables": variables,
        }

    @cached_property
    def _apart(self) -> Environment | None:
        """That of the tests, if they have a container of their own."""
        step, task = self.step.verifier, self.config.verifier
        if (step.mode or task.mode) != "separate":
            return None
        return step.environment or task.environment or self.config.environment

    @property
    def _agent_hosts(self) -> tuple[str, ...]:
        return self.step.agent.hosts(self.config.agent.hosts(self.config.environment.own_hosts))

    @property
    def _grading_hosts(self) -> tuple[str, ...]:
        return self.step.verifier.hosts(self.config.verifier.hosts((self._apart or self.config.environment).own_hosts))

    def _hosts_in_the_container(self) -> list[tuple[str, ...]]:
        return [self._agent_hosts] if self._apart else [self._agent_hosts, self._grading_hosts]

    def _grading(self, online: bool) -> Keys:
        step, task = self.step.verifier, self.config.verifier
        return {
            "user": step.user or task.user,
            "env": task.env | step.env,
            "hosts": () if online else self._grading_hosts,
        }

    def _needs(self) -> list[str]:
        environment = self.config.environment
        headers = (text for server in environment.mcp_servers for text in server.headers.values())
        tables = (environment.env, self._grading(True)["env"], self._apart.env if self._apart else {})
        within = (found[0] for text in headers for found in VARIABLE.finditer(text))
        return required([*(value for table in tables for value in table.values()), *within])

    def _server(self, server: McpServer) -> Keys:
        if server.transport == "stdio" and server.command:
            return {"command": [server.command, *server.args]}
        if server.transport == "stdio" or not (server.url or "").startswith(("http://", "https://")):
            raise Unrunnable(f"its MCP server '{server.name}' has no command or URL")
        if str(server.url).startswith("https") and self._agent_hosts != _OPEN:
            raise Unrunnable(f"its MCP server '{server.name}' is an outside one, and its network is limited")
        return {"url": server.url, "sse": server.transport == "sse", "headers": server.headers}

    def _limits(self) -> Keys:
        config, environment = self.config, self.config.environment
        checks = filter(
            None, (environment.healthcheck, self.step.healthcheck, (self._apart or environment).healthcheck)
        )
        limits = {
            "turns": parts.TURNS,
            "seconds": self.step.agent.timeout_sec or config.agent.timeout_sec or 900,
            "verify_seconds": self.step.verifier.timeout_sec or config.verifier.timeout_sec or 600,
            "setup_seconds": environment.build_timeout_sec,
            "service_seconds": max((check.patience for check in checks), default=None),
        }
        return {name: value for name, value in limits.items() if value} | _resources(environment)

    def _tests(self) -> list[Keys]:
        folders = list(dict.fromkeys([self.top / "tests", self.folder / "tests"]))
        if not self._own_image()[0] and not any((folder / "test.sh").is_file() for folder in folders):
            existing(folders[-1] / "test.sh", self.top)
        return [source for folder in folders for source in scripts(folder, "test.sh", TESTS)]

    def _own_image(self) -> tuple[str | Dockerfile | None, Keys | None]:
        """An image that has the tests in it."""
        for verifier, folder in ((self.step.verifier, self.folder), (self.config.verifier, self.top)):
            if self._apart and (self.step.name or verifier is self.config.verifier):
                name = verifier.environment.docker_image if verifier.environment else None
                if (found := self._built_from(folder / "tests", self._apart, name))[0]:
                    return found
        return None, None

    def _verifier(self) -> Keys:
        config, step, argument = self.config, self.step, Keys()
        if step.min_reward is not None:
            argument["min_reward"] = (
                step.min_reward if isinstance(step.min_reward, dict) else {"reward": step.min_reward}
            )
        if collect := [*config.verifier.collect, *step.verifier.collect]:
            argument["collect"] = [each.model_dump() for each in collect]
        if not (apart := self._apart):
            return argument
        artifacts = (
            Artifact(source=each) if isinstance(each, str) else each for each in (*config.artifacts, *step.artifacts)
        )
        argument["artifacts"] = [
            "/logs/artifacts",
            *(each.model_dump() if each.exclude or each.service else each.source for each in artifacts),
        ]
        (image, compose), online = self._own_image(), self._grading_hosts == _OPEN
        argument["image"] = image if isinstance(image, str) else None
        argument["compose"] = compose and compose["variables"]
        argument["apart"] = {
            "workdir": apart.workdir,
            "network": online,
            "env": apart.env,
            "limits": _resources(apart),
            "services": _services(apart.healthcheck) if apart is not config.environment or not image else {},
            "container": {"grading": self._grading(online), "folders": parts.FOLDERS},
        }
        return argument


def _resources(environment: Environment) -> Keys:
    limits = {
        "cpus": environment.cpus,
        "memory_mb": environment.memory_mb or megabytes(environment.memory),
        "workspace_mb": environment.storage_mb or megabytes(environment.storage) or parts.STORAGE_MB,
    }
    return {name: value for name, value in limits.items() if value}


def _services(check: Healthcheck | None, of_the_image: str | None = None) -> Keys:
    """A health check is a service that has only to get ready."""
    commands = {"image": of_the_image, "healthcheck": check and check.command}
    return {name: {"run": "true", "ready": command} for name, command in commands.items() if command}


def _compose_variables(environment: Environment) -> dict[str, str]:
    """Those that Harbor sets."""
    limits = _resources(environment)
    variables = {"CONTEXT_DIR": ".", "MAIN_IMAGE_NAME": "main", "TEST_DIR": "/tests"}
    variables |= {"PREBUILT_IMAGE_NAME": environment.docker_image or "", "CPUS": f"{limits.get('cpus', 1):g}"}
    variables["MEMORY"] = f"{limits.get('memory_mb', 2048)}M"
    for name, folder in (("AGENT_LOGS", "agent"), ("VERIFIER_LOGS", "verifier"), ("ARTIFACTS", "artifacts")):
        variables |= {f"HOST_{name}_PATH": f"{LOGS}/{folder}", f"ENV_{name}_PATH": f"/logs/{folder}"}
    return variables
