name: taskstore
description: One small Python library that grows test-first over eight tiers, from one function to a bug across modules.
level: beginner
scoring: gating
defaults:
  tags: [python]
  image: python:3.12-slim
  protected: [tests/conftest.py, tests/test_tier*.py]
  verify:
    - pytest: [tests]
