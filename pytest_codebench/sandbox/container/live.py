"""A container that starts as its image says, perhaps beside others, and runs on until grading is over."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence

from ...core.errors import TrialError
from ...core.process import Command, Process
from ...tasks.compose import LOGS, escaped, named_paths
from ...tasks.model import Dockerfile
from ..base import SessionSpec
from .compose import Project, log_of
from .lease import Lease
from .session import IDLE, ContainerSession, Launch


class LiveSession(ContainerSession):
    def __init__(self, launch: Launch, spec: SessionSpec, image_id: Callable[[str | Dockerfile], str]) -> None:
        super().__init__(launch, spec)
        self.user: str | None = None
        self.variables: dict[str, str] = {}
        self._image_id = image_id
        self._project = Project(launch.program, self.name, spec) if spec.container and spec.container.compose else None

    def boot(self) -> None:
        self._start()
        if self._project:
            self._project.start()
        done = self.beside(user="0").exec(Command(["true"], 120))
        if done.code != 0:
            log = log_of(self.launch.program, self.name)
            raise TrialError(
                "setup",
                f"the container runs no commands. Does its ENTRYPOINT go on to run its arguments?\n"
                f"{done.output.strip()}\nIts log:\n{log}",
            )

    def beside(self, user: str | None = None, service: str | None = None, root: str | None = None) -> "LiveSession":
        other = copy.copy(self)
        other.user, other.root = user, root or self.root
        if service and self._project and (name := self._project.container_of(service)) != self.name:
            other.name, other.root, other._env, other.variables = name, root or "/", {}, {}
        return other

    def _create(self, volumes: Sequence[str]) -> Lease:
        passed = {name for name in self.spec.passed if self.spec.env.get(name) == os.environ.get(name)}
        if not self._project:
            env = (
                f"--env={name}" if name in passed else f"--env={name}={text}" for name, text in self.spec.env.items()
            )
            return self._run([*volumes, *env], ["sh", "-c", IDLE])
        mounted = [path for path in named_paths(self._project.given) if not path.startswith(LOGS)]
        if mounted and not self.launch.shares_disk:
            raise TrialError("runner", f"the compose file mounts {mounted[0]}, and the engine cannot see our disk")
        limits = self.spec.limits
        bounds = {"mem_limit": limits.memory_mb and f"{limits.memory_mb}m", "cpus": limits.cpus}
        main = {
            "image": self.launch.image,
            "command": ["sh", "-c", IDLE],
            "volumes": [escaped(each.removeprefix("--volume=")) for each in volumes],
            "environment": {
                name: f"${{{name}}}" if name in passed else escaped(text) for name, text in self.spec.env.items()
            },
            "security_opt": ["label=disable"],
            **{name: value for name, value in bounds.items() if value},
        }
        return self._project.create(main, self._image_id)

    def _spawn(self, argv: Sequence[str], env: Mapping[str, str], script: str, *options: str) -> Process:
        user = [f"--user={self.user}"] if self.user else []
        return super()._spawn(argv, {**self.variables, **env}, script, *options, *user)
