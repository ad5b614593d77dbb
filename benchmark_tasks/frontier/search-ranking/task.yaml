title: "Whoosh: searches give the wrong products"
kind: bugfix
tags: [python, symptoms]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  - pypi: Whoosh==2.7.4
    sha256: e0857375f63e9041e03fedd5b7541f97cf78917ac1b6b06c1fcc9b45375dda69
  - patch: fork.patch
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution:
  - &matchers {patch: fixes/matchers.patch}
  - &queries {patch: fixes/queries.patch}
  - &collectors {patch: fixes/collectors.patch}
  - &storage {patch: fixes/storage.patch}
wrong:
  # Trusts what the index holds.
  - [*matchers, *queries, *collectors]
  # Right hits, by scoring every document.
  - - *matchers
    - *queries
    - *collectors
    - *storage
    - {edit: src/whoosh/collectors.py, old: "minscore = self.minscore\n        matcher", new: "return (yield from self._step_through_matches())\n        matcher"}
