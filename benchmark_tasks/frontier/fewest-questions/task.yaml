title: Rank lists and decide contests in few questions
tags: [python, cost]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace: [start/, workloads.py]
checks:
  - {path: ../_grading, to: hidden_tests}
  - {path: checks, to: hidden_tests}
  - {path: workloads.py, to: hidden_tests/workloads.py}
solution: solution/
wrong:
  # Few questions, but equal entries change places. Contests ask about every pair.
  - [{path: solution/ranking.py, to: ranking.py}, {edit: ranking.py, old: "for item in group]", new: "for item in reversed(group)]"}]
  # Spends the last round like the others, and goes by its estimates after that.
  - [solution/, {edit: contest.py, old: "if number == rounds - 1:", new: "if rounds == 1:"}]
