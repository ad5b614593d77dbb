title: "Whoosh: the first page is not the best ten"
kind: bugfix
tags: [python, symptoms]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  pypi: Whoosh==2.7.4
  sha256: e0857375f63e9041e03fedd5b7541f97cf78917ac1b6b06c1fcc9b45375dda69
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution:
  - &skipping {patch: fixes/skipping.patch}
  - &matching {patch: fixes/matching.patch}
  - &deletions {patch: fixes/deletions.patch}
wrong:
  - [*skipping, *matching]
  # Right hits, by scoring every document.
  - - *skipping
    - *matching
    - *deletions
    - {edit: src/whoosh/collectors.py, old: "heapreplace(items, (score, 0 - global_docnum))", new: "heapreplace(items, (score, 0 - global_docnum))\n            return 0 - score"}
