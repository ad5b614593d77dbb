name: browser
description: One question about a page as a browser shows it. Give the agent a browser with --mcp.
level: intermediate
scoring: gating
defaults:
  image: python:3.12-slim
