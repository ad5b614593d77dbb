title: Bring a set up to date in few bytes
tags: [python, cost]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace: [start/, workloads.py]
checks:
  - {path: ../_grading, to: hidden_tests}
  - {path: checks, to: hidden_tests}
  - {path: workloads.py, to: hidden_tests/workloads.py}
solution: solution/
wrong:
  # Takes sets of one size to be equal.
  - [solution/, {edit: polynomials.py, old: "not growth and check == checksum(numbers, salt)", new: "not growth"}]
  # Sends a short hash of each number, and trusts that no two are alike.
  - [wrong/]
