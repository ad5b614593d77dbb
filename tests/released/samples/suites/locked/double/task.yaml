prompt: Make double() double.
workspace: start
checks: checks
solution: {edit: double.py, old: "return n", new: "return 2 * n"}
verify: [{pytest: [test_double.py]}]
