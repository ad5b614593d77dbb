title: Rank six kinds of list in few comparisons
tags: [python, cost]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace: [start/, workloads.py]
checks:
  - {path: ../_grading, to: hidden_tests}
  - {path: checks, to: hidden_tests}
  - {path: workloads.py, to: hidden_tests/workloads.py}
solution: solution/
wrong:
  # Binary insertion, which learns nothing from the list.
  - [solution/, {edit: ranking.py, old: "[Anywhere(), InBatch(), *map(Near, anchors)]", new: "[Anywhere()]"}]
  # Few questions, but equal entries change places.
  - [solution/, {edit: ranking.py, old: "for item in group]", new: "for item in reversed(group)]"}]
