"""The repository that a suite was mined from."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from ..runs import words
from ..runs.folder import Run

_NODES = 60
_EDGES = 150


class Graph(BaseModel, frozen=True, defer_build=True):
    nodes: tuple[str, ...] = ()
    edges: tuple[tuple[int, int, float], ...] = ()


class Repository(BaseModel, frozen=True, defer_build=True):
    name: str
    commit: str | None = None
    files: int
    lines: int
    languages: dict[str, int] = {}
    roles: dict[str, int] = {}
    graph: Graph

    @property
    def edges(self) -> list[tuple[int, int, float]]:
        """The heaviest dependencies: as many as a picture can show."""
        drawn = range(min(len(self.graph.nodes), _NODES))
        edges = (edge for edge in self.graph.edges if edge[0] in drawn and edge[1] in drawn and edge[0] != edge[1])
        return sorted(edges, key=lambda edge: -edge[2])[:_EDGES]

    @property
    def facts(self) -> Iterator[str]:
        if self.commit:
            yield f"Commit: {words.line(self.commit[:12])}"
        yield f"Size: {words.plural(self.files, 'file')}, {words.plural(self.lines, 'line')}"
        for title, counts in (("Files by language", self.languages), ("Files by role", self.roles)):
            if listed := [f"{name} {count:,}" for name, count in sorted(counts.items(), key=lambda item: -item[1])]:
                yield f"{title}: {words.line(words.some(listed))}"


def repositories(run: Run) -> Iterator[Repository]:
    for suite in run.info.suites.values():
        if suite.repository:
            with suppress(ValidationError):  # A spoiled description must not cost a paid run its reports.
                yield Repository.model_validate({"graph": {}, **suite.repository})
