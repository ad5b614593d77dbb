name: smoke
description: One question, one plan and one fix, to see in seconds that an agent is set up and can read and write files.
level: smoke
scoring: gating
defaults:
  image: python:3.12-slim
  workspace: project
  checks: ../_projects/grading
  limits: {turns: 10, seconds: 90}
