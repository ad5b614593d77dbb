"""Running a command confined and with a deadline."""
