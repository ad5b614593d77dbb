"""`env`, `build` and `services`."""

import os
import shutil
import socket

import pytest
import yaml
from manual import DOCS, code
from project import SHELL, writing


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_env_reaches_setup_the_agent_the_build_and_the_tests(place):
    test = "import os, helper\ndef test_it(): assert open('seen').read().split() == [os.environ['WORD']] * 3"
    task = {
        "env": {"WORD": "$HOME", "PYTHONPATH": "lib"},
        "workspace": {"files": {"lib/helper.py": ""}},
        "checks": {"files": {"test_it.py": test}},
        **dict.fromkeys(("setup", "prompt", "build"), 'echo "$WORD" >> seen'),
        "expected_tests": ["test_it.py::test_it"],
        "verify": ["pytest", {"python": "import helper"}, "file_contains:seen:$HOME\n$HOME\n$HOME"],
    }
    place.project.tasks(task)
    outcome = place.pytest(SHELL)
    assert (outcome.record["verdict"], outcome.record["tests"]["total"]) == ("pass", 3), outcome.output


def test_work_that_does_not_build_fails_whatever_else_is_asked(here):
    task = {"build": ["true", "sh app.sh"], "verify": "exit_0", "solution": {"files": {"app.sh": ""}}}
    broken = {**task, "id": "broken", "prompt": "echo 'echo line 7 is wrong; exit 2' > app.sh"}
    here.project.tasks(broken, {**task, "id": "unbuildable", "prompt": "true", "build": "no-such-compiler"})
    outcome = here.pytest(SHELL)
    assert outcome.verdicts == {"broken": ("fail", "build-failed"), "unbuildable": ("error", "setup")}
    assert "`sh app.sh` exited with 2:\nline 7 is wrong" in outcome.records["broken"]["detail"]


C = """#include <Python.h>
static PyObject *answer(PyObject *self, PyObject *none) { return PyLong_FromLong(ANSWER); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, ""}, {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "", -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""
MAKEFILE = """fast.so: fast.c
\tcc -shared -fPIC -I$$(python -c "import sysconfig; print(sysconfig.get_path('include'))") -o $@ $<
"""


@pytest.mark.integration
@pytest.mark.parametrize("first_build", ["install", "setup"])
def test_a_c_extension_is_graded_on_the_agents_c(here, need, first_build):
    need("cc"), need("make")
    right, wrong = (writing({"fast.c": C.replace("ANSWER", text)}) for text in ("42", "43"))
    task = {
        "workspace": {"files": {"fast.c": C.replace("ANSWER", "41"), "Makefile": MAKEFILE}},
        first_build: "make",
        "build": "make",
        "checks": {"files": {"test_fast.py": "import fast\ndef test_it(): assert fast.answer() == 42"}},
        "solution": {"edit": "fast.c", "old": "41", "new": "42"},
        "verify": "pytest",
    }
    works = {
        "unbuilt": (right, "pass", None),
        "untouched": ("true", "fail", "tests-failed"),
        "mended-after-a-build": (f"{wrong}; make; sleep 0.1; {right}", "pass", None),
        "spoilt-after-a-build": (f"{right}; make; sleep 0.1; {wrong}", "fail", "tests-failed"),
        "nonsense": (f"{right}; make; sleep 0.1; echo nonsense > fast.c", "fail", "build-failed"),
    }
    here.project.tasks(*({**task, "id": name, "prompt": work[0]} for name, work in works.items()))
    assert here.pytest(SHELL).verdicts == {name: work[1:] for name, work in works.items()}


SERVER = """
import os, socket
assert os.getuid(), "this program refuses to run as root"
kept, listener = [], socket.create_server(("127.0.0.1", int(os.environ["PORT"])))
while True:
    with listener.accept()[0] as client:
        kept += client.recv(99).split()[1:]
        client.sendall(b" ".join(kept))
"""
ASK = """import os, socket, sys
server = socket.create_connection(("127.0.0.1", int(os.environ["PORT"])))
server.sendall(" ".join(sys.argv).encode())
print(server.recv(99).decode())
"""


def serving(**service):
    return {
        "env": {"PORT": free_port()},
        "workspace": {"files": {"server.py": SERVER, "ask.py": ASK}},
        "services": {"store": {"run": "python3 server.py", "ready": "python3 ask.py", **service}},
    }


def test_each_trial_and_each_grading_gets_a_fresh_service_on_one_port(place):
    task = {"prompt": "python3 ask.py a; sleep 0.5; python3 ask.py b > heard"}
    place.project.tasks(
        serving() | task | {"verify": ['command_exit_0:[ "$(cat heard)/$(python3 ask.py c)" = "a b/c" ]']}
    )
    outcome = place.pytest(SHELL, "--repeat=3", "--concurrency=3")
    assert [record["verdict"] for record in outcome.lines] == ["pass"] * 3, outcome.output


@pytest.mark.parametrize(
    ("run", "cause"),
    [("echo no disk; exit 4", "exited with 4"), ("echo no disk; sleep 99", "was not ready after 0.5 s")],
)
def test_a_service_that_does_not_get_ready_is_an_error_with_its_log_before_the_agent_acts(here, run, cause):
    here.project.tasks(serving(run=run) | {"limits": {"service_seconds": 0.5}, "prompt": "echo hi", "verify": "exit_0"})
    outcome = here.pytest(SHELL)
    assert (outcome.record["verdict"], outcome.record["stop"]) == ("error", None)
    assert f"the service 'store' {cause}" in outcome.record["detail"]
    assert outcome.record["detail"].endswith("Its log:\nno disk")


def test_work_that_breaks_a_service_fails(here):
    here.project.tasks(serving() | {"id": "t", "prompt": "echo 1/0 > server.py", "verify": "command_exit_0:true"})
    outcome = here.pytest(SHELL)
    assert outcome.verdicts == {"t": ("fail", "service-failed")}
    assert "ZeroDivisionError" in outcome.record["detail"]


@pytest.mark.integration
@pytest.mark.parametrize(
    "place", ["bubblewrap", "landlock", pytest.param("no-namespaces", marks=pytest.mark.full)], indirect=True
)
def test_the_manuals_postgresql_task_runs_four_at_once(place, need):
    need("psql")
    [example] = [block for block in code((DOCS / "environments.md").read_text()) if "totals.task.yaml" in block]
    task = yaml.safe_load(example)
    place.project.tasks(task | {"env": task["env"] | {"PGPORT": free_port()}})
    outcome = place.pytest("--agent=reference", "--agent=noop", "--repeat=4", "--concurrency=4")
    verdicts = sorted((record["agent"], record["verdict"]) for record in outcome.lines)
    assert verdicts == [("noop", "fail")] * 4 + [("reference", "pass")] * 4, outcome.output


@pytest.mark.skipif(not shutil.which("bwrap") or os.getuid() != 0, reason="it is about root in bubblewrap")
def test_no_command_is_root_in_bubblewrap(project):
    project.tasks({"setup": "id -u >> ids", "prompt": "id -u >> ids", "verify": "file_contains:ids:65534\n65534"})
    assert project.pytest(SHELL, "evals", "--sandbox=bubblewrap").code == 0
