"""Value types and small helpers that every layer uses."""
