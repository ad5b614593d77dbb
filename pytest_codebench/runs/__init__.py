"""The run folder and what is computed from its records."""
