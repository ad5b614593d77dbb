title: "cachetools: pins, a listener and atomic blocks"
tags: [python, library]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  pypi: cachetools==5.5.2
  sha256: 1a661caa9175d26759571b2e19580f9d6393969e5dfca11fdb1f947a23e640d4
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: [solution/, &patch {patch: solution.patch}]
wrong:
  # A failed block puts the tables back, but not the links between the items.
  - [solution/, *patch, {edit: src/cachetools/_calls.py, old: "setattr(node, name, value)", new: pass}]
  # An overdue item outlives its last pin.
  - [solution/, *patch, {edit: src/cachetools/_calls.py, old: "-= 1\n        self._expire()", new: "-= 1"}]
