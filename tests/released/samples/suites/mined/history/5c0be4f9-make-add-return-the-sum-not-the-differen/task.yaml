title: Make add return the sum, not the difference
prompt: |
  Make this change to the project in the workspace. Tests that you cannot see will check it.

  Make add return the sum, not the difference
kind: extend
tags:
- history
workspace:
- git: ../../snapshots.bundle
  rev: 69b2ccaf1cdcd1832fe44bc88420354ddd079931
checks:
  patch: tests.patch
solution:
  patch: solution.patch
verify:
- pytest:
  - tests/test_calc.py
target_tests:
- tests/test_calc.py::test_add
limits:
  turns: 50
  seconds: 900
  verify_seconds: 120
metadata:
  commit: 5c0be4f9d62791c8dc6d2271c5156c953da204d3
