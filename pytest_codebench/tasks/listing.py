"""What may be told of suites and tasks without giving away a test or a solution."""

from typing import Any

from .suite import LoadedTask, Suite

_TOLD = {"id", "title", "kind", "mode", "tier", "tags", "capability", "after", "requires", "limits"}


def suite_facts(suite: Suite) -> dict[str, Any]:
    told = suite.settings.model_dump(include={"description", "level", "scoring"})
    requires = sorted({wanted for loaded in suite.tasks for wanted in loaded.task.requires})
    return {"name": suite.name, **told, "tasks": len(suite.tasks), "requires": requires}


def task_facts(loaded: LoadedTask) -> dict[str, Any]:
    return {**loaded.task.model_dump(mode="json", include=_TOLD), "problem": loaded.problem}
