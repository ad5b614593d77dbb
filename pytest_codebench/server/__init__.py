"""The HTTP API of `codebench serve`."""
