"""The environment of each commit: what its own files say, under what the user has said."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ...core.storage import scratch_folder
from .ecosystems import Ecosystem, Revision, Way
from .recipe import Recipe
from .repository import Repository


@dataclass(frozen=True)
class Environments:
    repository: Repository
    newest: Revision
    ecosystem: Ecosystem
    edits: Mapping[str, Any]
    """What recipe.yaml and the options change. It holds for every commit."""

    def latest(self) -> list[Way]:
        return self._ways(self.newest)

    def at(self, commit: str) -> list[Way]:
        with scratch_folder() as scratch:
            self.repository.check_out(self.repository.snapshot(commit), scratch / "files")
            return self._ways(Revision(scratch / "files", partial(self.repository.era, commit), self.newest))

    def detected(self, name: str) -> Recipe:
        """The latest way of this name, without the edits."""
        return next(way.recipe for way in self.ecosystem.ways(self.newest) if way.name == name)

    def _ways(self, revision: Revision) -> list[Way]:
        ways: list[Way] = []
        for way in self.ecosystem.ways(revision):
            recipe = way.recipe.edited(self.edits)
            if all(recipe != other.recipe for other in ways):
                ways.append(replace(way, recipe=recipe))
        return ways
