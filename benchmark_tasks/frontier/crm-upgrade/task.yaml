title: Upgrade a live CRM, under retries, rivals and kills
tags: [python, specification, http, sqlite]
prompt: [{file: prompt.md}, {file: ../../microcrm/runtime.md}, {file: ../../_crm/spec/api.md}]
workspace: ../../microcrm/build/solution/
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: solution/
wrong:
  # No transactions: a failed batch leaves its first requests behind.
  - [solution/, {edit: crm/db.py, old: "    db.execute(\"BEGIN IMMEDIATE\")\n", new: ""}]
  # The upgrade names a company by its first spelling.
  - [solution/, {edit: crm/companies.py, old: "max(counts, key=counts.get)", new: "next(iter(counts))"}]
