"""--lsp, with real language servers."""

import os
import sys
from pathlib import Path

import pytest
from installed_tools import from_pip
from loop_bench import loop_fixture  # noqa: F401
from model_server import call

from pytest_codebench.agents import lsp
from pytest_codebench.core.errors import TrialError
from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap

LSP = {"lsp": True}


def only(monkeypatch, command):
    monkeypatch.setattr(lsp, "_LANGUAGES", {".py": ("python", (command,))})


@pytest.mark.parametrize(
    "command",
    [pytest.param("ruff server", marks=pytest.mark.integration), pytest.param("pylsp", marks=pytest.mark.full)],
)
def test_an_edits_result_has_the_diagnostics_of_that_edit(loop, monkeypatch, need, command):
    """ruff is asked for its diagnostics, and pylsp sends them unasked."""
    folder = from_pip("pylsp", "python-lsp-server[pyflakes]") if command == "pylsp" else Path(sys.executable).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    only(monkeypatch, command)
    need(command.split()[0])
    script = [
        call("write_file", path="my app/a.py", content="x = 1\nprint(missing)\n"),
        call("edit_file", path="my app/a.py", old_string="missing", new_string="x"),
        call("write_file", path="b.py", content="y = 2\n"),
        call("edit_file", path="my app/a.py", old_string="x = 1", new_string="z = gone"),
        call("write_file", path="notes.txt", content="print(missing)"),
        "Done.",
    ]
    ran = loop.run(script, profile=LSP, sandbox=Bubblewrap())
    broken, mended, other, again, text = ran.results
    assert ("my app/a.py:2: " in broken, "missing" in broken, "gone" in again) == (True, True, True)
    assert (mended, other, text, ran.result.notes) == ("Edited my app/a.py.", "Wrote b.py.", "Wrote notes.txt.", ())
    assert sorted(ran.files) == ["b.py", "my app/a.py", "notes.txt"]


def test_without_a_server_no_token_is_spent(loop, monkeypatch):
    only(monkeypatch, "no-such-server")
    with pytest.raises(TrialError, match="Install one of: no-such-server"):
        loop.run(["Hi"], profile=LSP)
    assert loop.server.requests == []


def test_a_server_that_dies_is_noted_and_the_edit_stands(loop, monkeypatch):
    only(monkeypatch, "false")
    ran = loop.run([call("write_file", path="a.py", content=""), "Done."], profile=LSP)
    assert (ran.results, ran.result.notes) == (["Wrote a.py."], ("lsp-failed",))
