"""Workspaces, and running a command confined and with a deadline."""
