title: "python-minifier: minified programs misbehave"
kind: bugfix
tags: [python, symptoms]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  - &release
    pypi: python-minifier==2.11.3
    sha256: 489133b91212ec9658a7b64d243eb9eb67d7e53faf2ac5166a33301c61b3dcab
  - patch: fork.patch
  - {path: ordinary.txt, to: ordinary.py}
checks:
  - {path: ../_grading, to: hidden_tests}
  - {path: checks, to: hidden_tests}
  - {path: ordinary.txt, to: hidden_tests/ordinary.txt}
solution:
  - *release
  - &names {patch: fixes/names.patch}
  - &defaults {patch: fixes/defaults.patch}
  - &optional {patch: fixes/optional.patch}
wrong:
  # Only undoes the fork.
  - *release
  # Gives up on every program that has a private name.
  - - *release
    - *names
    - *defaults
    - *optional
    - {edit: src/python_minifier/rename/bind_names.py, old: "preserved.add(node.name)\n\n        if node.name", new: "tainted = True\n\n        if node.name"}
