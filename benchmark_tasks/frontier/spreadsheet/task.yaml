title: A spreadsheet whose formulas survive every edit
kind: scratch
tags: [python, specification]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: &model {path: checks/model.py, to: sheet.py}
wrong:
  # Moving a range's edge does not stretch it.
  - [*model, {edit: sheet.py, old: "if low <= high:", new: "if False:"}]
  # A call that changes nothing can be undone.
  - [*model, {edit: sheet.py, old: "if cells != self.cells:", new: "if True:"}]
