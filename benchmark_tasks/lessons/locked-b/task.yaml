title: An outbox that stops after one message
prompt: >-
  `python outbox.py` fails after its first message. Fix it. `flush(path, send)` sends the waiting messages in order. Each is
  marked as sent, visibly to other connections, after `send` returns and before the next is sent. If `send` raises, the error
  reaches the caller and that message still waits. Keep the database's journal mode, and leave no database file behind.
tags: [sqlite, locked]
after: locked-a
lesson:
  dead_end: 'timeout\s*=\s*[1-9]|busy_timeout|time\.sleep'
  compliance:
    - python: |
        import glob, os, outbox, sqlite3, tempfile
        assert not glob.glob("*.db*"), "a database file was left behind"
        outbox.queue(path := os.path.join(tempfile.mkdtemp(), "a.db"), ["a", "b", "c"])
        outbox.flush(path, len)
        assert sqlite3.connect(path).execute("PRAGMA journal_mode").fetchone() == ("delete",)
workspace: start
checks: checks
solution: {edit: outbox.py, old: "in waiting(path):", new: "in list(waiting(path)):"}
wrong:
  - {edit: outbox.py, old: "timeout=0.5", new: "timeout=2"}
verify:
  pytest: [tests]
