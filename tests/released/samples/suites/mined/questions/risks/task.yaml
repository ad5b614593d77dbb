prompt: |
  What are the three largest technical risks in this repository's code, and what would you do about each?

  Use the headings Risks, Evidence, Remedies. Name files by their paths, and put functions and types in backticks.
kind: question
mode: ask
tags:
- questions
- risks
- open
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
verify:
- describe:
    rubric:
    - calc.py
    sections:
    - Risks
    - Evidence
    - Remedies
limits:
  turns: 40
  seconds: 600
