"""Turning a repository into a suite: from its history, from seeded bugs, and from its dependency graph."""
