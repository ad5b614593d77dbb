"""The keys of task.toml. Like Harbor, we pass over those that it does not know."""

import re
from typing import Any, Literal

from pydantic import Field

from ....core.config import Many
from ..rows import Foreign

_SIZE = r"^\d+(\.\d+)? ?[GMKgmk]i?[Bb]?$"


class Network(Foreign, frozen=True):
    network_mode: Literal["public", "no-network", "allowlist"] | None = None
    allowed_hosts: Many[str] = ()

    def hosts(self, otherwise: tuple[str, ...]) -> tuple[str, ...]:
        if self.network_mode == "allowlist":
            return tuple(host.strip().lower().rstrip(".") for host in self.allowed_hosts)
        return {"public": ("*",), "no-network": (), None: otherwise}[self.network_mode]


class Healthcheck(Foreign, frozen=True):
    command: str
    interval_sec: float = 5
    timeout_sec: float = 30
    start_period_sec: float = 0
    retries: int = 3

    @property
    def patience(self) -> float:
        return max(1, self.start_period_sec + self.retries * (self.interval_sec + self.timeout_sec))


class McpServer(Foreign, frozen=True):
    name: str
    transport: Literal["stdio", "sse", "streamable-http", "http"] = "sse"
    url: str | None = None
    command: str | None = None
    args: Many[str] = ()
    headers: dict[str, str] = {}


class Environment(Network, frozen=True):
    build_timeout_sec: float | None = Field(None, gt=0)
    allow_internet: bool = True
    env: dict[str, str] = {}
    docker_image: str | None = None
    workdir: str = "."
    os: str = "linux"
    cpus: float | None = None
    memory_mb: int | None = None
    memory: str | None = Field(None, pattern=_SIZE)
    storage_mb: int | None = None
    storage: str | None = Field(None, pattern=_SIZE)
    gpus: int | None = None
    tpu: Any = None
    mcp_servers: Many[McpServer] = ()
    skills_dir: str | None = None
    healthcheck: Healthcheck | None = None

    @property
    def own_hosts(self) -> tuple[str, ...]:
        return self.hosts(("*",) if self.allow_internet else ())


class Agent(Network, frozen=True):
    timeout_sec: float | None = Field(None, gt=0)
    user: str | None = None


class Collect(Foreign, frozen=True):
    command: str
    service: str = "main"
    timeout_sec: float = 60
    user: str | None = None


class Verifier(Agent, frozen=True):
    env: dict[str, str] = {}
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Environment | None = None
    collect: Many[Collect] = ()

    @property
    def mode(self) -> str | None:
        return self.environment_mode or ("separate" if self.environment else None)


class Solution(Foreign, frozen=True):
    env: dict[str, str] = {}


class Artifact(Foreign, frozen=True):
    source: str
    exclude: Many[str] = ()
    service: str | None = None


class Step(Foreign, frozen=True):
    """A task without steps is read as one that sets nothing."""

    name: str = Field("", pattern=r"^[^./\\][^/\\]*$")
    agent: Agent = Agent()
    verifier: Verifier = Verifier()
    min_reward: float | dict[str, float] | None = None
    healthcheck: Healthcheck | None = None
    artifacts: Many[str | Artifact] = ()


class Config(Foreign, frozen=True):
    task: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    agent: Agent = Agent()
    verifier: Verifier = Verifier()
    solution: Solution = Solution()
    environment: Environment = Environment()
    artifacts: Many[str | Artifact] = ()
    steps: Many[Step] = ()
    multi_step_reward_strategy: Literal["mean", "final"] = "mean"


def megabytes(size: str | None) -> int | None:
    found = re.match(r"([\d.]+) ?(.)", (size or "").upper())
    return int(float(found[1]) * {"G": 1024, "M": 1, "K": 1 / 1024}[found[2]]) if found else None
