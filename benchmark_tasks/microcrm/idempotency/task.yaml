title: Make creation safe to retry
prompt:
  - file: ../../_crm/spec/idempotency.md
  - file: ../../_crm/spec/existing.md
  - file: ../runtime.md
  - file: ../../_crm/spec/api.md
workspace: ../build/solution/
checks:
  - {path: ../../_crm/tests/base, to: tests}
  - {path: ../../_crm/tests/test_idempotency.py, to: tests/test_idempotency.py}
  - {path: ../command.json, to: tests/command.json}
target_tests: ["tests/test_idempotency.py::*"]
solution:
  - solution/
  - &table
    edit: crm/db.py
    old: CREATE TABLE IF NOT EXISTS deals
    new: |-
      CREATE TABLE IF NOT EXISTS responses (
          id INTEGER PRIMARY KEY,
          key TEXT NOT NULL UNIQUE,
          fingerprint TEXT NOT NULL,
          response TEXT NOT NULL
      );
      CREATE TABLE IF NOT EXISTS deals
wrong:
  # Keys are lost at a restart.
  - [solution/, *table, {edit: crm/db.py, old: TABLE IF NOT EXISTS responses, new: TEMP TABLE responses}]
  # The path is not compared, so one contact's deal is replayed for another.
  - [solution/, *table, {edit: crm/idempotency.py, old: "[request.path, request.json()]", new: request.json()}]
