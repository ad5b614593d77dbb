"""Sandboxes that run this machine's own programs.

A session states what it may see as a `plan` of mounts. Its supervisor is forked from one server, confines itself by
that plan, and then starts the session's commands.
"""
