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
  - &helper {path: ../transaction.js, to: crm/transaction.js}
  - &table
    edit: crm/db.js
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
  # Bodies are compared as text, so the order of keys matters.
  - - solution/
    - *helper
    - *table
    - edit: crm/idempotency.js
      old: "!isDeepStrictEqual(JSON.parse(earlier.fingerprint), JSON.parse(fingerprint))"
      new: earlier.fingerprint !== fingerprint
