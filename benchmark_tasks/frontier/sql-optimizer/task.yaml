title: "sqlglot: optimized queries return other rows"
kind: bugfix
tags: [python, symptoms]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  - pypi: sqlglot==25.24.5
    sha256: 6d3d604034301ca3b614d6b4148646b4033317b7a93d1801e9661495eb4b4fcf
    subdir: sqlglot
    to: sqlglot
  - patch: fork.patch
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution:
  - &expressions {patch: fixes/expressions.patch}
  - &names {patch: fixes/names.patch}
  - &subqueries {patch: fixes/subqueries.patch}
  - &joins {patch: fixes/joins.patch}
  - {patch: fixes/outside.patch}
  - {patch: fixes/rules.patch}
  - fixes/new/
wrong:
  # Looks only in the optimizer's folder.
  - [*expressions, *names, *subqueries, *joins]
  # Nearly right rows, by no longer optimizing.
  - {edit: sqlglot/optimizer/optimizer.py, old: "for rule in rules:", new: "for rule in rules[:1]:"}
