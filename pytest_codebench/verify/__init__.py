"""What grades."""
