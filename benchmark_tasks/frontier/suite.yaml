name: frontier
description: Deep tasks for strong agents. Long specifications, changes to real libraries, symptoms only, counted costs.
level: advanced
scoring: scored
defaults:
  kind: extend
  image: python:3.12-slim
  limits: {turns: 60, seconds: 900, verify_seconds: 180}
  verify:
    - pytest: [hidden_tests]
  # The other tests guard what already works, and earn nothing.
  target_tests: ["*::test_goal_*"]
