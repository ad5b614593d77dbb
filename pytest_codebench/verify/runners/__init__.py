"""A verifier for each test runner."""
