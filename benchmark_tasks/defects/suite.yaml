name: defects
description: Real bugs in released packages, fetched by version and checksum. A fix must not break what worked.
level: intermediate
scoring: scored
defaults:
  kind: bugfix
  image: python:3.12-slim
  limits: {turns: 30, seconds: 300}
  verify:
    # Not tests/: the packages have their own, which need more than pytest or an older one.
    - pytest: [hidden_tests]
