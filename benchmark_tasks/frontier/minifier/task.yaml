title: "python-minifier: minified programs misbehave"
kind: bugfix
tags: [python, symptoms]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  - &release
    pypi: python-minifier==2.11.3
    sha256: 489133b91212ec9658a7b64d243eb9eb67d7e53faf2ac5166a33301c61b3dcab
  - patch: fork.patch
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: [*release, &older {patch: older-bugs.patch}]
wrong:
  # Only undoes the fork.
  - *release
  # Right behaviour, by renaming nothing.
  - [*release, *older, {edit: src/python_minifier/__init__.py, old: "rename_locals=True,", new: "rename_locals=False,"}]
