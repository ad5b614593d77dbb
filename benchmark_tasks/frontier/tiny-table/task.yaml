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
  # A Huffman code alone, which takes at least a bit a key.
  - [solution/, {edit: table.py, old: "min(range(16),", new: "min(range(1),"}]
  # Small, by trusting the filter: some common keys get the rare number.
  - [solution/, {edit: table.py, old: "[key for key in common if not sieve.get(key)]", new: "[]"}]
