prompt: |
  Write a test plan for `calc.py`: what to test first and how, and what existing tests miss. Change no file.

  Use the headings Cases, Edge cases, Setup, Gaps. Name files by their paths, and put functions and types in backticks.
kind: question
mode: ask
tags:
- questions
- test-plan
- open
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
verify:
- describe:
    rubric:
    - add
    - is_adult
    sections:
    - Cases
    - Edge cases
    - Setup
    - Gaps
limits:
  turns: 40
  seconds: 600
