name: microcrm
description: Build a CRM REST API on Python's standard library, then extend it four ways. 51 hidden HTTP tests.
level: intermediate
scoring: scored
defaults:
  kind: extend
  tier: 2
  tags: [python, http, sqlite]
  image: python:3.12-slim
  verify:
    - pytest: [tests]
  limits: {turns: 40, seconds: 360, verify_seconds: 180}
