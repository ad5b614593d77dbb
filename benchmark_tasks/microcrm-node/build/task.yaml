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
  # SQLite gives the id of the last deleted row to the next one.
  - [solution/, {edit: crm/db.js, old: " AUTOINCREMENT,\n    name", new: ",\n    name"}]
  # Strings and fractions pass for an amount.
  - [solution/, {edit: crm/rules.js, old: Number.isInteger(value), new: "!isNaN(value)"}]
