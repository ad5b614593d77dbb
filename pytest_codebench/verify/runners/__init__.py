"""Scripts that run inside the sandbox. They are sent as text, so they import nothing of this package."""
