title: Filter, sort and page the contact list
prompt:
  - file: ../../_crm/spec/query.md
  - file: ../../_crm/spec/existing.md
  - file: ../runtime.md
  - file: ../../_crm/spec/api.md
workspace: ../build/solution/
checks:
  - {path: ../../_crm/tests/base, to: tests}
  - {path: ../../_crm/tests/test_query.py, to: tests/test_query.py}
  - {path: ../command.json, to: tests/command.json}
target_tests: ["tests/test_query.py::*"]
solution:
  - solution/
  - &import
    edit: crm/search.js
    old: import { check
    new: |-
      import { filters, order } from "./query.js";
      import { check
  - &filter
    edit: crm/search.js
    old: |-
      const values = { q: query.q ?? "" };
        const source = `FROM contacts WHERE ${MATCHES}`;
    new: |-
      const { conditions, placeholders } = filters(query);
        const values = { q: query.q ?? "", ...placeholders };
        const source = `FROM contacts WHERE ${[MATCHES, ...conditions].join(" AND ")}`;
  - &sort {edit: crm/search.js, old: ORDER BY id, new: "ORDER BY ${order(query)}"}
  - &more {edit: crm/search.js, old: "items, total", new: "items, total, hasMore: page.offset + items.length < total"}
wrong:
  # A full last page claims that there is more.
  - [solution/, *import, *filter, *sort, {edit: crm/search.js, old: "items, total", new: "items, total, hasMore: items.length === page.limit"}]
  # The feature works, but the default page size has changed: a regression.
  - [solution/, *import, *filter, *sort, *more, {edit: crm/search.js, old: '"20"', new: '"50"'}]
