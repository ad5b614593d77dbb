title: "dateutil: recurrences on days and times that do not exist"
tags: [python, library]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  - pypi: python-dateutil==2.9.0.post0
    sha256: 37dd54208da7e1cd875388217d5e00ebd4179249f90fb72437e91a35459a0ad3
  - pypi: six==1.17.0
    sha256: ff70335d468e7eb6ec65b95b99d3a2836546063f63acc5171de367e834932a81
    to: src
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: &solution {patch: solution.patch}
wrong:
  # Sorts each period by itself.
  - [*solution, {edit: src/dateutil/rrule.py, old: "waiting[0].toordinal() < safe", new: "safe"}]
  # Gives a shifted time at once, ahead of earlier ones.
  - [*solution, {edit: src/dateutil/rrule.py, old: "waiting and waiting[0] <= time", new: "waiting"}]
