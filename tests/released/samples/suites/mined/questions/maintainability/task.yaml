prompt: |
  Make one small change to `calc.py` that makes it easier to maintain and leaves its behaviour as it is. Change no other
  file. Then say what you did.

  Use the headings Change, Reason. Name files by their paths, and put functions and types in backticks.
kind: refactor
tags:
- questions
- maintainability
- open
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
verify:
- describe:
    patch:
    - calc.py
    build: env PYTHONPATH=src python -m pytest -q tests/test_calc.py
    sections:
    - Change
    - Reason
limits:
  turns: 40
  seconds: 600
