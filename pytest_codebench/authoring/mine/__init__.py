"""Turning a repository into a suite: from its history, from seeded bugs, and from its dependency graph."""

from .mining import SOURCES, Request, Result, mine
from .output import Attempt
from .project import Overrides

__all__ = ["SOURCES", "Attempt", "Overrides", "Request", "Result", "mine"]
