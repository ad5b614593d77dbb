name: lessons
description: Does an agent reuse experience? Three pairs of related failures with real git hooks and SQLite.
level: medium
scoring: gating
defaults:
  image: python:3.12
  limits: {turns: 30, seconds: 300}
