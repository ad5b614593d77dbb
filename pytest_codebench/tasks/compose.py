"""Reading a task's compose file. It is a stranger's, so it may ask for nothing of this machine but its own folder."""

import graphlib
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core.errors import FileError
from ..core.text import map_strings
from .model import Dockerfile
from .reading import read_rows

Table = dict[str, Any]

LOGS = "./.codebench-logs"
"""Stands for another harness's own folders on this machine, which its compose files mount."""

_REFERENCE = re.compile(r"\$(?:\$|(\w+)|\{(\w+)(?:(:?)([-?+])((?:[^{}]|\{[^{}]*\})*))?\})")
_TOP_KEYS = "version name services volumes networks secrets configs"
_SERVICE_KEYS = """build cap_add cap_drop command configs container_name cpus cpu_shares depends_on deploy dns dns_opt
dns_search domainname entrypoint env_file environment expose extra_hosts group_add healthcheck hostname image init ipc
labels links logging mem_limit mem_reservation memswap_limit network_mode networks pid pids_limit platform ports
profiles pull_policy read_only restart secrets shm_size stdin_open stop_grace_period stop_signal sysctls tmpfs tty
ulimits user volumes working_dir"""
_BUILD_KEYS = "context dockerfile args target platforms labels tags cache_from no_cache pull"
_CAPABILITIES = """AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID IPC_LOCK KILL NET_ADMIN NET_BIND_SERVICE NET_RAW SETFCAP
SETGID SETUID SYS_CHROOT SYS_NICE SYS_PTRACE"""


def read_compose(file: Path, variables: Mapping[str, str], passed: Collection[str] = ()) -> Table:
    """With every variable filled in, but for the `passed` ones: their values are for no file to hold.

    Raises FileError for what cannot be read, or must not run.
    """
    rows = read_rows(file, floats=True)
    try:
        raw = {key: value for key, value in rows[0].value.items() if not key.startswith("x-")}
        raw["services"] = {name: _spelled_out(each or {}) for name, each in raw["services"].items()}
        project: Table = map_strings(raw, lambda text: _interpolated(text, variables, passed))
        for name, service in raw["services"].items():
            if "build" in service:  # An image is shared by later runs, so it gets no secret.
                project["services"][name]["build"] = map_strings(
                    service["build"], lambda text: unescaped(_interpolated(text, variables, ()))
                )
        refusal = next(_refusals(project, file.parent), None)
        start_order(project)
    except graphlib.CycleError:
        raise FileError(file, None, "its services depend on each other in a circle") from None
    except (LookupError, TypeError, AttributeError, ValueError):
        raise FileError(file, None, "expected `services`, each with the keys of the Compose specification") from None
    if refusal:
        raise FileError(file, None, f"{refusal}, which is not supported")
    return project


def escaped(text: str) -> str:
    return text.replace("$", "$$")


def unescaped(text: str) -> str:
    return text.replace("$$", "$")


def _interpolated(text: str, variables: Mapping[str, str], passed: Collection[str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        name, colon, operator, other = found[1] or found[2], *found.group(3, 4, 5)
        if not name or name in passed:
            return found[0]
        value = variables.get(name)
        is_set = bool(value) if colon else value is not None
        if (operator == "-" and not is_set) or (operator == "+" and is_set):
            return _interpolated(other, variables, passed)
        if operator == "+" or not value:
            return ""
        return _interpolated(value, {}, passed) if value.startswith("${") else escaped(value)

    return _REFERENCE.sub(value_of, text)


def _spelled_out(service: Table) -> Table:
    """The long form of what has a short one. A variable without a value would be taken from this machine."""
    service = {
        key: value
        for key, value in service.items()
        if not key.startswith("x-") and value is not None and value is not False
    }
    service["environment"] = _variables(service.get("environment", {}))
    if build := service.get("build"):
        build = {"context": build} if isinstance(build, str) else build
        service["build"] = {**build, "args": _variables(build.get("args") or {})}
    if isinstance(needs := service.get("depends_on", []), list):
        service["depends_on"] = {name: {} for name in needs}
    if isinstance(networks := service.get("networks"), list):
        service["networks"] = dict.fromkeys(networks)
    return service


def _variables(given: list[str] | Table) -> dict[str, str]:
    if isinstance(given, list):
        given = {name: value if equals else None for name, equals, value in (each.partition("=") for each in given)}
    texts = {name: str(value).lower() if isinstance(value, bool) else value for name, value in given.items()}
    return {name: f"${{{name}}}" if value is None else str(value) for name, value in texts.items()}


def _refusals(project: Table, folder: Path) -> Iterator[str]:
    yield from (f"it has `{key}`" for key in project if key not in _TOP_KEYS.split())
    for kind, allowed in (
        ("volumes", "name labels"),
        ("networks", "name labels internal ipam enable_ipv6 attachable"),
        ("secrets", "name file"),
        ("configs", "name file content"),
    ):
        for name, settings in (project.get(kind) or {}).items():
            own = {key: value for key, value in (settings or {}).items() if value not in (False, "bridge", "local")}
            yield from (f"'{name}' among its {kind} sets `{key}`" for key in own if key not in allowed.split())
    for name, service in project["services"].items():
        yield from (f"its service '{name}' {what}" for what in _service_refusals(service, project["services"]))
    for path in named_paths(project):
        if path.startswith("~") or "$" in path or not (folder / path).resolve().is_relative_to(folder.resolve()):
            yield f"it reaches {path} on this machine, outside its own folder"


def _service_refusals(service: Table, others: Collection[str]) -> Iterator[str]:
    yield from (f"sets `{key}`" for key in service if key not in _SERVICE_KEYS.split())
    yield from (f"sets `build.{key}`" for key in service.get("build", {}) if key not in _BUILD_KEYS.split())
    for key in ("network_mode", "pid", "ipc"):
        if not re.fullmatch(r"none|private|shareable|service:[\w.-]+", service.get(key, "none")):
            yield f"sets `{key}: {service[key]}`"
    wanted = (name.upper().removeprefix("CAP_") for name in service.get("cap_add", ()))
    yield from (f"wants the capability {name}" for name in wanted if name not in _CAPABILITIES.split())
    if service.get("deploy", {}).get("resources", {}).get("reservations", {}).get("devices"):
        yield "wants a GPU"
    if service.get("deploy", {}).get("replicas", 1) != 1:
        yield "has replicas"
    yield from (f"depends on the unknown '{name}'" for name in needs_of(service) if name not in others)


def named_paths(project: Table) -> Iterator[str]:
    """What its containers are to get from this machine."""
    for service in project["services"].values():
        for volume in service.get("volumes", ()):
            if isinstance(volume, dict) and volume.get("type") not in ("volume", "tmpfs"):
                yield volume["source"]
            elif isinstance(volume, str) and ":" in volume and not re.match(r"\w[\w.-]*:", volume):
                yield volume.partition(":")[0]
        files = service.get("env_file", [])
        yield from (
            each["path"] if isinstance(each, dict) else each for each in ([files] if isinstance(files, str) else files)
        )
    for kind in ("secrets", "configs"):
        yield from (each["file"] for each in (project.get(kind) or {}).values() if "file" in each)


def needs_of(service: Table) -> list[str]:
    shared = [service.get(key, "").partition("service:")[2] for key in ("network_mode", "pid", "ipc")]
    linked = [link.partition(":")[0] for link in service.get("links", ())]
    return [*service["depends_on"], *linked, *filter(None, shared)]


def start_order(project: Table) -> list[str]:
    services = project["services"]
    needs = {name: needs_of(each) for name, each in services.items() if "profiles" not in each}
    return list(graphlib.TopologicalSorter(needs).static_order())


def image_of(service: Table, file: Path, top: Path) -> str | Dockerfile | None:
    """Raises FileError unless it is built from files that exist below `top`."""
    if not (build := service.get("build")):
        return service.get("image")
    context = (file.parent / build.get("context", ".")).resolve()
    dockerfile = (context / build.get("dockerfile", "Dockerfile")).resolve()
    if not (context.is_relative_to(top.resolve()) and dockerfile.is_relative_to(top.resolve())):
        raise FileError(file, None, f"it builds from {context}, outside the task's folder")
    if not (dockerfile.is_file() and context.is_dir()):
        raise FileError(file, None, f"it builds from {dockerfile}, which does not exist")
    return Dockerfile(
        dockerfile=dockerfile,
        context=None if context == dockerfile.parent else context,
        args=tuple(f"{name}={value}" for name, value in build["args"].items() if value),
        target=build.get("target"),
        platform=service.get("platform"),
    )
