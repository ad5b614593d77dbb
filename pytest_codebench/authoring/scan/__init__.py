"""What a repository holds: its files by language and role, and which file depends on which."""

from .files import opened
from .graph import Edge, File, Scan, scan
from .summary import as_json, overview, representative

__all__ = ["Edge", "File", "Scan", "as_json", "opened", "overview", "representative", "scan"]
