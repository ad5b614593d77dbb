"""Keeping the hashes of Harbor tasks that version 0.1 could run."""

import shlex
from pathlib import Path
from typing import cast

from ...model import Container, Limits, Phase, Source, Task
from ...variables import filled
from .config import Config
from .parts import FOLDERS, Keys, scripts


def as_released(task: Task, config: Config, folder: Path) -> Keys:
    """For a task that needs nothing more than version 0.1 could do, the keys that it was hashed by."""
    assert task.container
    plain = Container(grading=Phase(env=task.container.grading.env), solve_env=config.solution.env, folders=FOLDERS)
    root = {name: getattr(task.container, name) for name in ("agent", "grading")}
    root = {name: phase.model_copy(update={"user": None}) for name, phase in root.items() if phase.user == "root"}
    if task.steps or task.container.model_copy(update=root) != plain or config.verifier.collect:
        return {}
    said = cast(Keys, task.verify[0])["harbor"]
    argument = {"env": filled(config.verifier.env, {})} | {
        key: said[key] for key in ("artifacts", "image") if key in said
    }
    limits = task.limits.model_copy(update={"workspace_mb": config.environment.storage_mb or Limits().workspace_mb})
    keys: Keys = {"container": None, "verify": ({"harbor": argument},), "limits": limits}
    if task.solve:
        variables = shlex.join(f"{name}={value}" for name, value in filled(config.solution.env, {}).items())
        sources = scripts(folder / "solution", "solve.sh", ".codebench-solution")
        keys["solution"] = tuple(map(Source.model_validate, sources))
        keys["solve"] = (
            "rm -rf /solution && mv .codebench-solution /solution && mkdir -p /logs/agent /logs/artifacts && "
            f"chmod +x /solution/solve.sh && env {variables} /solution/solve.sh"
        )
    return keys
