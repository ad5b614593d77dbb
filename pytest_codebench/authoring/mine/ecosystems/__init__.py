"""Finding a project's own environment: for each ecosystem, the `install`, `env` and `build` of a commit's tasks."""

from ..recipe import Recipe
from . import go, node, python, rust
from .base import Ecosystem, Era, Revision, Way

__all__ = ["Ecosystem", "Era", "Revision", "Way", "ecosystem_of"]

ECOSYSTEMS = (
    Ecosystem("Python", python.tests, python.ways),
    Ecosystem("Node", node.tests, node.ways),
    Ecosystem("Go", go.tests, go.ways),
    Ecosystem("Rust", rust.tests, rust.ways),
)
_UNKNOWN = Ecosystem("unknown", lambda revision: [], lambda revision: iter([Way("as it is", Recipe())]))


def ecosystem_of(revision: Revision) -> Ecosystem:
    return max((_UNKNOWN, *ECOSYSTEMS), key=lambda ecosystem: len(ecosystem.tests(revision)))
