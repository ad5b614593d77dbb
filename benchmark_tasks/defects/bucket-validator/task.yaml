title: "more-itertools: bucket ignores some validators"
tags: [python]
prompt: |
  This is more-itertools 10.7.0. A user reports that `bucket` ignores their validator:

      class Blocklist(set):
          def __call__(self, key):
              return key not in self

      blocked = Blocklist()
      buckets = bucket(["a1", "b1"], key=lambda item: item[0], validator=blocked)
      blocked.add("b")
      list(buckets["b"])  # ['b1'], but should be []

  Fix it, so that any callable given as `validator` is used: for lookups, for `in` and for listing the keys. Nothing
  else about `bucket` may change.
workspace:
  pypi: more-itertools==10.7.0
  sha256: 9fddd5403be01a94b204faadcff459ec3568cf110265d3c54323e1e866ad29d3
checks: checks/
target_tests: ["hidden_tests/test_bucket_validator.py::test_fixed_*"]
solution:
  edit: more_itertools/more.py
  old: &fault "validator or (lambda x: True)"
  new: "(lambda x: True) if validator is None else validator"
wrong:
  # With no validator, keys such as 0 and "" are now lost.
  - {edit: more_itertools/more.py, old: *fault, new: bool if validator is None else validator}
