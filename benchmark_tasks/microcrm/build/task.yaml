title: Build the CRM API from scratch
kind: scratch
tier: 1
limits: {turns: 60, seconds: 600}
prompt: [{file: ../../_crm/spec/build.md}, {file: ../runtime.md}, {file: ../../_crm/spec/api.md}]
checks:
  - {path: ../../_crm/tests/base, to: tests}
  - {path: ../command.json, to: tests/command.json}
solution: solution/
wrong:
  # SQLite ignores ON DELETE CASCADE until foreign keys are switched on.
  - [solution/, {edit: crm/db.py, old: "PRAGMA foreign_keys = ON;\n", new: ""}]
  # True passes for an amount.
  - [solution/, {edit: crm/rules.py, old: type(value) is int, new: "isinstance(value, int)"}]
  # % and _ in a search act as wildcards.
  - [solution/, {edit: crm/search.py, old: "instr(lower(name), lower(:q))", new: "name LIKE '%' || :q || '%'"}]
