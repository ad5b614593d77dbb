"""Writing a suite as Harbor tasks. Each is graded by a copy of this package, in a container apart from the agent's."""

import io
import json
import re
import shlex
import sys
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import tomli_w

from ...core.errors import TrialError, UsageError
from ...core.registry import Registry
from ...core.text import digest
from ...environment.snapshot import GIT_INIT
from ...tasks import tree as trees
from ...tasks.chains import chains, reference_files
from ...tasks.model import Task
from ...tasks.sources import overlay
from ...tasks.suite import LoadedTask, Suite
from ...tasks.tree import Changes, Entry, Tree, file_entry
from ...verify.base import Verifier
from ...verify.build import build_verifier, is_open

DEFAULT_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}"

_PACKAGE = Path(__file__).parents[2]
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")), trim_blocks=True, keep_trailing_newline=True
)
_NODE = "COPY --from=node:22 /usr/local /opt/node\nENV PATH=$PATH:/opt/node/bin"
_GO = "COPY --from=golang:1 /usr/local/go /usr/local/go\nENV PATH=$PATH:/usr/local/go/bin"
_RUST = (
    "COPY --from=rust:1 /usr/local/cargo /usr/local/cargo\nCOPY --from=rust:1 /usr/local/rustup /usr/local/rustup\n"
    "ENV RUSTUP_HOME=/usr/local/rustup PATH=$PATH:/usr/local/cargo/bin"
)
_TOOLCHAINS = {**dict.fromkeys(("node", "npm", "npx"), _NODE), "go": _GO, "cargo": _RUST, "rustc": _RUST}
_NOT_EXPORTED = ("workdir", "followups", "services", "lesson")


def export(suite: Suite, output: Path, registry: Registry, image: str | None = None) -> dict[str, str | None]:
    """For each task's id, why it was left out, or None."""
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise UsageError(f"{output} is not an empty folder; remove it, or give another --output")
    found: dict[str, str | None] = {}
    for name, chain in chains(suite).items():
        verifier = build_verifier(chain[-1].task.verify, registry)
        if reason := chain[-1].problem or _obstacle(chain[-1].task, verifier):
            found[name] = reason
            continue
        try:
            files = dict(_files(suite, chain, verifier, image))
        except TrialError as error:
            found[name] = str(error)
            continue
        trees.write(files, output / _slug(name))
        found[name] = None
    return found


def _obstacle(task: Task, verifier: Verifier) -> str | None:
    if key := next((key for key in _NOT_EXPORTED if getattr(task, key)), None):
        return f"it has `{key}`"
    if not isinstance(task.image, str | None):
        return "it has a Dockerfile of its own"
    if task.mode != "agent" or is_open(task) or _reads_the_reply(verifier):
        return "it grades the agent's reply, which Harbor does not give to tests"
    return None


def _reads_the_reply(verifier: Any) -> bool:
    return getattr(verifier, "kind", None) == "output" or any(map(_reads_the_reply, getattr(verifier, "parts", ())))


def _slug(name: str) -> str:
    """As Harbor allows. Names that had to change get a hash, so that two stay two."""
    plain = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-_")[:80]
    return plain if plain == name else f"{plain or 'task'}-{digest(name)[:6]}"


def _files(
    suite: Suite, chain: Sequence[LoadedTask], verifier: Verifier, image: str | None
) -> Iterator[tuple[str, Entry]]:
    task, start = chain[-1].task, reference_files(chain)
    if any(map(trees.in_git, start)):
        raise TrialError("setup", "its workspace has a git history")
    solution, checks = overlay(task.solution, start), overlay(task.checks, start)
    wanted = (re.split(r"[\s,<>=]", each)[0] for each in (*task.requires, *getattr(verifier, "requires", ())))
    programs = sorted({*wanted, *(["git"] if task.git else [])})
    # An image that the user names has its toolchains.
    toolchains = [] if image or task.image else sorted({_TOOLCHAINS[name] for name in programs if name in _TOOLCHAINS})
    others = [name for name in programs if name not in _TOOLCHAINS]
    base = {"image": image or task.image or DEFAULT_IMAGE, "toolchains": toolchains, "programs": others}

    yield "task.toml", file_entry(tomli_w.dumps(_config(suite, task)))
    yield "instruction.md", file_entry(f"{task.prompt}\n")
    yield "environment/Dockerfile", file_entry(_TEMPLATES.get_template("agent.dockerfile").render(base))
    yield "environment/prepare.sh", file_entry(_preparing(task))
    yield from _below("environment/workspace", start)
    yield "tests/Dockerfile", file_entry(_TEMPLATES.get_template("tests.dockerfile").render(base))
    yield "tests/test.sh", file_entry(_TEMPLATES.get_template("test.sh").render(), 0o755)
    yield "tests/requirements.txt", file_entry(_requirements())
    yield "tests/codebench.zip", file_entry(_own_source())
    layers: dict[str, Changes] = {"workspace": start, "checks": checks, "solution": solution}
    yield "tests/task/task.task.json", file_entry(json.dumps(_for_the_grader(suite, chain[-1], layers), indent=1))
    for name, layer in layers.items():
        yield from _below(f"tests/task/{name}", layer)
    if task.has_reference:
        yield "solution/solve.sh", file_entry(_solving(task, solution), 0o755)
        yield from _below("solution/files", solution)


def _below(folder: str, files: Changes) -> Iterator[tuple[str, Entry]]:
    present: Tree = {f"{folder}/{path}": entry for path, entry in files.items() if entry}
    yield from (present or {folder: trees.FOLDER}).items()


def _config(suite: Suite, task: Task) -> dict[str, Any]:
    limits = task.limits
    sizes = {name: value for name in ("cpus", "memory_mb") if (value := getattr(limits, name))}
    installs = task.network or task.setup or (task.install and task.install.again)
    environment = {"build_timeout_sec": 2 * limits.setup_seconds, "workdir": "/app", **sizes}
    # Each verifier has its own deadline, and a doubtful failure is run again.
    seconds = 4 * limits.verify_seconds * len(task.verify) + (limits.setup_seconds if installs else 60)
    return {
        "schema_version": "1.1",
        "artifacts": ["/app"],
        "task": {"name": f"{_slug(suite.name)}/{_slug(task.id)}", "description": task.title or ""},
        "metadata": {"tags": list(task.tags), "codebench_id": task.id},
        "agent": {"timeout_sec": limits.seconds, **({} if task.network else {"network_mode": "no-network"})},
        "environment": {**environment, "env": task.env},
        "verifier": {
            "timeout_sec": seconds,
            "environment": {**environment, "network_mode": "public" if installs else "no-network"},
        },
    }


def _preparing(task: Task) -> str:
    lines = ["set -e", *(f"export {name}={shlex.quote(value)}" for name, value in task.env.items())]
    if task.requirements:
        lines.append(shlex.join(["pip", "install", "--quiet", "--", *task.requirements]))
    commands = [*(task.install.run if task.install else ()), *task.setup, *([GIT_INIT] if task.git else [])]
    return "\n".join([*lines, *(shlex.join(["bash", "-c", command]) for command in commands), ""])


def _solving(task: Task, solution: Changes) -> str:
    lines = ["#!/bin/bash", "set -e", "cd /app"]
    lines += (
        shlex.join(["rm", "-rf", "--", path]) for path, entry in solution.items() if not entry or entry.kind != "dir"
    )
    lines.append("[ ! -d /solution/files ] || cp -RP /solution/files/. .")
    return "\n".join([*lines, *([shlex.join(["bash", "-c", task.solve])] if task.solve else []), ""])


def _for_the_grader(suite: Suite, loaded: LoadedTask, layers: dict[str, Changes]) -> dict[str, Any]:
    """The task, with each of its sources as a folder."""
    keys = loaded.task.model_dump(
        mode="json", exclude_defaults=True, exclude={*layers, "wrong", "after", "image", "metadata"}
    )
    for name, layer in layers.items():
        deleted = {path: None for path, entry in layer.items() if entry is None}
        keys[name] = [{"files": deleted}] if deleted else []
        keys[name] += [name] if any(layer.values()) else []
    if loaded.task.expected_tests is None and not loaded.task.has_reference and (locked := suite.locked_tests(loaded)):
        keys["expected_tests"] = locked
    return keys


@cache
def _requirements() -> str:
    """At the versions that are installed here."""
    wanted = (each for each in metadata.requires("pytest-codebench") or () if ";" not in each)
    names = [re.split(r"[^\w.-]", each)[0] for each in wanted]
    return "".join(f"{name}=={metadata.version(name)}\n" for name in names)


@cache
def _own_source() -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, entry in sorted(trees.scan(_PACKAGE, {"__pycache__", "benchmark_tasks"}).items()):
            if entry.kind == "file":
                archive.writestr(zipfile.ZipInfo(f"{_PACKAGE.name}/{path}"), entry.read(), zipfile.ZIP_DEFLATED)
    return stream.getvalue()
