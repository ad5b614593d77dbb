"""A task's compose file, made fit for one trial among many, and run by the engine's own compose."""

import json
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ...core.errors import TrialError
from ...core.process import Command, HostProcess, communicate, run_tool
from ...core.text import shorten
from ...tasks import compose as files
from ...tasks.compose import Table
from ...tasks.model import Dockerfile
from ..base import SessionSpec
from .lease import Lease

# Trials would clash over names and ports. The order of starting is ours, since without systemd podman runs no health
# checks; and so are images, which are built once for all trials.
_TAKEN_OUT = ("build", "container_name", "ports", "healthcheck", "depends_on", "profiles", "pull_policy", "logging")
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}


@cache
def compose_command(program: str) -> list[str]:
    for command in ([program, "compose"], [f"{program}-compose"]):
        with suppress(TrialError):
            run_tool([*command, "version"], seconds=60)
            return command
    raise TrialError("runner", f"the task has a compose file; install `{program} compose` or {program}-compose")


class Project:
    """The agent's container has the project's name."""

    def __init__(self, program: str, name: str, spec: SessionSpec) -> None:
        assert spec.container and spec.container.compose
        self.program, self.name, self.spec = program, name, spec
        self.compose = spec.container.compose
        self.given = files.read_compose(self.compose.file, self.compose.variables, spec.passed)
        self.given["services"].setdefault(self.compose.service, {"environment": {}, "depends_on": {}})
        self.order = files.start_order(self.given)

    def container_of(self, service: str) -> str:
        if service not in self.order:
            raise TrialError("setup", f"the task's compose file has no service '{service}'")
        return self.name if service == self.compose.service else f"{self.name}-{service}"

    def create(self, main: Table, image_id: Callable[[str | Dockerfile], str]) -> Lease:
        """`main` is what the agent's container needs from us."""
        command, folder = compose_command(self.program), self.spec.folder / "compose"
        services = {name: self._service(name, image_id) for name in self.order if name != self.compose.service}
        own = self._service(self.compose.service, None)
        services[self.compose.service] = {
            **main,
            **own,
            "image": main["image"],
            "volumes": [*own.get("volumes", ()), *main["volumes"]],
            "environment": {**main["environment"], **own["environment"]},
        }
        project = {"services": services, "networks": self._unnamed("networks")}
        project |= {kind: self._unnamed(kind) for kind in ("volumes", "secrets", "configs") if self.given.get(kind)}
        if named := [each.partition(":")[0] for each in main["volumes"] if not each.startswith("/")]:
            project["volumes"] = project.get("volumes", {}) | {name: {"external": True} for name in named}
        if not self.spec.network:
            networks = {"default": {}, **project["networks"]}
            project["networks"] = {name: {**each, "internal": True} for name, each in networks.items()}
        folder.mkdir()
        self._copy_named_files()
        (folder / "codebench.json").write_text(json.dumps(project), encoding="utf-8")
        argv = [*command, "-p", self.name, "-f", str(folder / "codebench.json")]
        return Lease([*argv, "up", "--no-start", "--no-build"], [*argv, "down", "--volumes", "-t", "0"], str(folder))

    def _unnamed(self, kind: str) -> Table:
        given = self.given.get(kind) or {}
        return {
            name: {key: value for key, value in (each or {}).items() if key != "name"} for name, each in given.items()
        }

    def _service(self, name: str, image_id: Callable[[str | Dockerfile], str] | None) -> Table:
        given = self.given["services"][name]
        service = {key: value for key, value in given.items() if key not in _TAKEN_OUT}
        service |= {"container_name": self.container_of(name), "healthcheck": {"disable": True}}
        if image_id:
            if not (image := files.image_of(given, self.compose.file, self.compose.file.parent.parent)):
                raise TrialError("setup", f"the compose service '{name}' has neither `image` nor `build`")
            service["image"] = image_id(image)
        if "network_mode" not in given and (alias := given.get("container_name")):
            networks = {key: each or {} for key, each in (given.get("networks") or {"default": None}).items()}
            service["networks"] = {
                key: {**each, "aliases": [*each.get("aliases", ()), alias]} for key, each in networks.items()
            }
        return service

    def _copy_named_files(self) -> None:
        """A container may write to what it has mounted, so it gets a copy."""
        for path in files.named_paths(self.given):
            source = self.compose.file.parent / path
            copy = self.spec.folder / "compose" / os.path.normpath(path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True)
            elif source.exists():
                shutil.copy2(source, copy)
            else:
                copy.mkdir(exist_ok=True)
                copy.chmod(0o777)

    def start(self) -> None:
        """Each service after those that it needs. Returns when all that have a health check are healthy."""
        deadline = time.monotonic() + self.spec.limits.setup_seconds
        unchecked = dict.fromkeys(self.order)
        for name in self.order:
            for need, how in self.given["services"][name]["depends_on"].items():
                condition = (how or {}).get("condition")
                if condition == "service_completed_successfully":
                    self._wait_for_exit(need, deadline)
                    unchecked.pop(need, None)
                elif condition == "service_healthy" and need in unchecked:
                    self._wait_for_health(need, deadline)
                    del unchecked[need]
            run_tool([self.program, "start", self.container_of(name)], cwd=self.spec.folder)
        for name in unchecked:
            self._wait_for_health(name, deadline)

    def _wait_for_exit(self, name: str, deadline: float) -> None:
        argv = [self.program, "wait", self.container_of(name)]
        if code := int(run_tool(argv, seconds=max(1, deadline - time.monotonic()))):
            raise self._failed(name, f"exited with {code}")

    def _wait_for_health(self, name: str, deadline: float) -> None:
        check = self.given["services"][name].get("healthcheck") or {}
        if not (probe := _probe(check)):
            return
        interval, timeout = (_duration(check.get(key, "30s")) for key in ("interval", "timeout"))
        patience = _duration(check.get("start_period", "0s")) + int(check.get("retries", 3)) * (interval + timeout)
        deadline = min(deadline, time.monotonic() + patience)
        while True:
            try:
                run_tool([self.program, "exec", self.container_of(name), *probe], seconds=timeout + 10)
                return
            except TrialError as error:
                if time.monotonic() > deadline:
                    raise self._failed(name, f"did not become healthy: {error}") from None
            time.sleep(min(interval, 0.5))

    def _failed(self, name: str, how: str) -> TrialError:
        log = log_of(self.program, self.container_of(name))
        return TrialError("setup", f"the compose service '{name}' {how}\nIts log:\n{log}")


def log_of(program: str, container: str) -> str:
    done = communicate(HostProcess([program, "logs", "--tail=30", container]), Command((), seconds=30))
    return shorten(done.output.strip(), 2000) or "(empty)"


def _probe(check: Table) -> Sequence[str]:
    test = check.get("test") or ["NONE"]
    kind, *words = ["CMD-SHELL", test] if isinstance(test, str) else test
    if kind == "NONE" or check.get("disable"):
        return ()
    words = [files.unescaped(str(word)) for word in words]
    return words if kind == "CMD" else ["/bin/sh", "-c", " ".join(words)]


def _duration(text: Any) -> float:
    return sum(
        float(number) * _SECONDS[unit or "s"] for number, unit in re.findall(r"([\d.]+)(us|ms|[smh])?", str(text))
    )
