"""Sandboxes that run an image, through docker or podman."""
