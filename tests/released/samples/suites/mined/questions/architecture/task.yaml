prompt: |
  Explain this repository's architecture to an engineer who joins the project.

  Use the headings Purpose, Components, Dependencies, Entry points. Name files by their paths, and put functions and types in backticks.
kind: question
mode: ask
tags:
- questions
- architecture
- open
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
verify:
- describe:
    rubric:
    - calc.py
    sections:
    - Purpose
    - Components
    - Dependencies
    - Entry points
limits:
  turns: 40
  seconds: 600
