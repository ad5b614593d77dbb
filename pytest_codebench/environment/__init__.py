"""Preparing and caching what a task needs: installs, snapshots, workspaces, services and quotas."""
