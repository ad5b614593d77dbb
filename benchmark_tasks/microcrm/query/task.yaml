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
    edit: crm/search.py
    old: from .rules
    new: |-
      from .query import conditions, order
      from .rules
  - &filter
    edit: crm/search.py
    old: |-
      {"q": request.query.get("q", ""), **paging(request.query)}
          source = f"FROM contacts WHERE {MATCHES}"
    new: |-
      {"q": "", **request.query, **paging(request.query)}
          source = "FROM contacts WHERE " + " AND ".join([MATCHES, *conditions(request.query)])
  - &sort {edit: crm/search.py, old: ORDER BY id, new: "ORDER BY {order(request.query)}"}
  - &more {edit: crm/search.py, old: "total}", new: 'total, "hasMore": values["offset"] + len(items) < total}'}
wrong:
  # A full last page claims that there is more.
  - [solution/, *import, *filter, *sort, {edit: crm/search.py, old: "total}", new: 'total, "hasMore": len(items) == values["limit"]}'}]
  # SQLite sorts NULL first.
  - [solution/, *import, *filter, *sort, *more, {edit: crm/query.py, old: "{column} IS NULL, ", new: ""}]
  # The feature works, but the default page size has changed: a regression.
  - [solution/, *import, *filter, *sort, *more, {edit: crm/search.py, old: '"20"', new: '"50"'}]
