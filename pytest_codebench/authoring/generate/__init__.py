"""Suites drawn from a seed.

A family is a function that draws values and computes the right answer from them, and an entry of the same name in
its category's file under `templates/`, which words the task.
"""
