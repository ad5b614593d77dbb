import json

import pytest
from graded import grade


def results(outcome, name):
    evidence = json.loads(outcome.file(outcome.records[name], "evidence.json").read_text())["evidence"]
    return {key.removeprefix("static:"): result["outcome"] for key, result in evidence.get("results", {}).items()}


def test_changed_files_can_fail_a_task_but_never_pass_it(project):
    task = {"workspace": {"files": {"template.py": "{% x %}", "old.py": "(", "gone.py": ""}}, "verify": ["static"]}
    sound = {"a.py": "\ufeffimport os; os._exit(1)\r\n", "a.json": "\ufeff[1]", "tsconfig.json": "// fine\n{}"}
    hostile = {"deep.py": "(" * 100_000, "long.py": "1" + "+1" * 200_000, "deep.json": "[" * 500_000, "nul.py": "\0"}
    solutions = {
        "sound": {**sound, "template.py": "{% y %}", "gone.py": None, "notes.txt": "("},
        "broken": {"a.py": "x = 1\nreturn x\n", "a.json": "[NaN]", "z.py": ""},
        "hostile": hostile,
    }
    outcome = grade(project, task | {"expected_tests": []}, solutions)
    failed = ("fail", "static-failed")
    assert outcome.verdicts == {"sound": ("insufficient", "static-only"), "broken": failed, "hostile": failed}
    assert results(outcome, "sound") == {"a.py": "passed", "a.json": "passed"}
    assert results(outcome, "broken") == {"a.py": "failed", "a.json": "failed", "z.py": "passed"}
    assert results(outcome, "hostile") == dict.fromkeys(hostile, "failed")
    assert "(a.py, line 2)" in outcome.records["broken"]["detail"]


@pytest.mark.integration
def test_javascript_c_and_cpp_by_glob(project, need):
    need("node"), need("c++")
    sound = {
        "src/module.js": "import fs from 'fs'; await fs;",
        "src/script.js": "#!/usr/bin/env node\nmodule.exports = 1; return;",
        "src/a.c": '#include "a.h"\nint main(void) { int class = one; return class; }',
        "src/a.h": "static int one = 1;",
        "src/b.h": "template <class T> struct Box { T item; };",
        "src/-b.cpp": '#include "b.h"\nBox<int> box;',
    }
    broken = {"src/bad.js": "import fs from 'fs';\nlet = = 1", "src/bad.cjs": "export {}", "src/bad.c": "int f( {"}
    unknown = {"src/needs.cpp": "#include <not/installed.h>\n", "elsewhere.js": "("}
    task = {"workspace": {"files": sound | broken | unknown}, "verify": [{"static": "src/*"}], "expected_tests": []}
    outcome = grade(project, task, {"all": {"src/endless.c": '#include "endless.c"'}})
    assert results(outcome, "all") == dict.fromkeys(sound, "passed") | dict.fromkeys(
        [*broken, "src/endless.c"], "failed"
    )
    assert "src/bad.js:2" in outcome.record["detail"]
