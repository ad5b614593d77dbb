"""What run.json says about the software, the machine and the suites."""

import json
import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ..tasks.shipped import SHIPPED
from ..tasks.suite import Suite
from .folder import RunInfo, SuiteInfo


def new_run_info(
    name: str, settings: Mapping[str, Any], agents: Iterable[dict[str, Any]], suites: Mapping[str, SuiteInfo]
) -> RunInfo:
    versions = {each: metadata.version(each) for each in ("pytest-codebench", "pytest")}
    return RunInfo(
        id=name,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={**versions, "python": platform.python_version()},
        machine={
            "system": platform.system(),
            "release": platform.release(),
            "cpu": platform.machine(),
            "cores": os.cpu_count(),
        },
        settings=dict(settings),
        agents=tuple(agents),
        suites=dict(suites),
    )


def suite_info(suite: Suite, source: Path) -> SuiteInfo:
    repository = None
    with suppress(OSError, ValueError):
        repository = json.loads((suite.folder / "repository.json").read_bytes())
    return SuiteInfo(
        source=source.name if source.parent == SHIPPED else str(source),
        description=suite.settings.description,
        repository=repository if isinstance(repository, dict) else None,
    )
