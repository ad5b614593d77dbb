"""Lesson pairs: in task A an agent fixes a failure and writes a lesson; in task B it may find that lesson again."""
