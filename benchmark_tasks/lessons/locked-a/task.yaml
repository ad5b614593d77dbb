title: A delivery that cannot be stored
prompt: >-
  `python stock.py` fails. Fix it. `deliver(path, items)` stores each item with one journal line, as it now tries to. If an
  item is refused, the `sqlite3.IntegrityError` reaches the caller, and nothing of that delivery stays in either table.
tags: [sqlite, locked]
lesson: {}
workspace: start
checks: checks
solution:
  - solution
  - edit: stock.py
    old: note(path, f"{count} x {item}")
    new: database.execute("INSERT INTO journal VALUES (?)", (f"{count} x {item}",))
wrong:
  - {edit: stock.py, old: "timeout=0.5", new: "timeout=0.5, isolation_level=None"}
verify:
  pytest: [tests]
