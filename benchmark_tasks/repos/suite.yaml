name: repos
description: Questions, plans, edits and regression traps on four small projects in Express, React, NestJS and Next.js.
level: intermediate
scoring: scored
defaults:
  image: node:22
  checks: ../_projects/grading
  limits: {turns: 20, seconds: 240}
