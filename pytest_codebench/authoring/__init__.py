"""Making and proving tasks."""
