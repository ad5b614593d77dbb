title: Write is_adult (calc.py)
prompt: |
  `is_adult` in `calc.py` has no implementation, so these tests fail:

  - tests/test_calc.py::test_adult
    NotImplementedError

  Implement it. The tests are right, and the others must still pass.
kind: extend
tags:
- mutation
- emptied
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
- edit: calc.py
  old: |2-
        if age >= 18:
            return True
        return False
  new: '    raise NotImplementedError'
solution:
  edit: calc.py
  old: '    raise NotImplementedError'
  new: |2-
        if age >= 18:
            return True
        return False
verify:
- pytest:
  - tests/test_calc.py
target_tests:
- tests/test_calc.py::test_adult
limits:
  turns: 50
  seconds: 900
  verify_seconds: 120
