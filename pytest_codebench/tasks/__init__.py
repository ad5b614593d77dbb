"""The task model, its sources, and loading. Nothing here runs a task."""
