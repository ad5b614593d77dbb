title: Report win rate and weighted pipeline
prompt:
  - file: ../../_crm/spec/stats.md
  - file: ../../_crm/spec/existing.md
  - file: ../runtime.md
  - file: ../../_crm/spec/api.md
workspace: ../build/solution/
checks:
  - {path: ../../_crm/tests/base, to: tests}
  - {path: ../../_crm/tests/test_stats.py, to: tests/test_stats.py}
  - {path: ../command.json, to: tests/command.json}
target_tests: ["tests/test_stats.py::*"]
solution: solution/
wrong:
  # Each stage is rounded on its own.
  - - solution/
    - edit: crm/stats.js
      old: row.amount * PERCENT[row.stage]
      new: Math.round((row.amount * PERCENT[row.stage]) / 100) * 100
