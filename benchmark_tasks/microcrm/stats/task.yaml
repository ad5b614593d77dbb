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
  # Halves go to the even neighbour.
  - [solution/, {edit: crm/stats.py, old: (hundredths + 50) // 100, new: round(hundredths / 100)}]
  # Open deals count against the win rate.
  - [solution/, {edit: crm/stats.py, old: 'counts["won"] + counts["lost"]', new: counts.total()}]
