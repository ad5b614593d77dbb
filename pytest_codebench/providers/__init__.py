"""Model wire formats, retries, usage, budgets and the gateway."""
