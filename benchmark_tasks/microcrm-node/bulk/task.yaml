title: Import contacts in bulk, all or nothing
prompt:
  - file: ../../_crm/spec/bulk.md
  - file: ../../_crm/spec/existing.md
  - file: ../runtime.md
  - file: ../../_crm/spec/api.md
workspace: ../build/solution/
checks:
  - {path: ../../_crm/tests/base, to: tests}
  - {path: ../../_crm/tests/test_bulk.py, to: tests/test_bulk.py}
  - {path: ../command.json, to: tests/command.json}
target_tests: ["tests/test_bulk.py::*"]
solution:
  - solution/
  - &helper {path: ../transaction.js, to: crm/transaction.js}
wrong:
  # No transaction: the entries before the bad one stay.
  - [solution/, *helper, {edit: crm/bulk.js, old: "transaction(db, () => entries", new: (entries}]
