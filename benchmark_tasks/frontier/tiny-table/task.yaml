title: Store a table in little more than its entropy
tags: [python, cost]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace: [start/, workloads.py]
checks:
  - {path: ../_grading, to: hidden_tests}
  - {path: checks, to: hidden_tests}
  - {path: workloads.py, to: hidden_tests/workloads.py}
solution: solution/
wrong:
  # Filters that let through half of the common keys each, with no search for better ones.
  - [solution/, {edit: planes.py, old: "best_free_bits(shape, pivots, wishes) if wishes else 0", new: "0"}]
  # Stores nothing for `distinct`, and numbers the keys as they are asked for.
  - [wrong/]
