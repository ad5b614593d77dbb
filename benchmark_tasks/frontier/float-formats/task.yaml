title: "mpmath: arithmetic in small floating-point formats"
tags: [python, library]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
workspace:
  pypi: mpmath==1.3.0
  sha256: 7a28eb2a9774d00c7bc92411c19a89209d5da7c4c9a9e227be8330a23a25b91f
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution:
  - solution/
  - &installed
    edit: mpmath/ctx_mp.py
    old: "    def init_builtins(ctx):"
    new: "        from .floatformat import install\n        install(ctx)\n\n    def init_builtins(ctx):"
wrong:
  # Drops the terms that are too small to show.
  - [solution/, *installed, {edit: mpmath/floatformat.py, old: "((rest > 0) - (rest < 0))", new: "0"}]
  # The library's own functions compute in the format too.
  - [solution/, *installed, {edit: mpmath/floatformat.py, old: 'startswith("mpmath.")', new: 'startswith("-")'}]
