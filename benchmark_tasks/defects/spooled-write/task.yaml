title: "boltons: SpooledStringIO.write returns nothing"
tags: [python]
prompt: |
  This is boltons 25.0.0. `SpooledStringIO` is meant to stand in for `io.StringIO`, but its `write` returns `None`, so
  `written += spool.write(text)` raises `TypeError`.

  Make `write` return what `io.StringIO.write` would, for any text, whether the data is in memory or has rolled over to
  disk. Contents, positions, errors and the moment of rollover must stay as they are.
workspace:
  pypi: boltons==25.0.0
  sha256: e110fbdc30b7b9868cb604e3f71d4722dd8f4dcb4a5ddd06028ba8f1ab0b5ace
checks: checks/
target_tests: ["hidden_tests/test_spooled_write.py::test_fixed_*"]
solution:
  edit: boltons/ioutils.py
  old: current_pos + len(s)
  new: "current_pos + len(s)\n        return len(s)"
wrong:
  # Returns before the position has moved.
  - {edit: boltons/ioutils.py, old: self._tell = current_pos + len(s), new: return len(s)}
  # Counts bytes.
  - {edit: boltons/ioutils.py, old: current_pos + len(s), new: "current_pos + len(s)\n        return len(s.encode())"}
