"""Runs each test that asks for `place` in every sandbox."""

from contextlib import nullcontext
from typing import NamedTuple

import pytest
from containers import engine

from pytest_codebench.sandbox.host.bubblewrap import Bubblewrap
from pytest_codebench.sandbox.host.landlock import Landlock

HERE = next((kind.name for kind in (Bubblewrap, Landlock) if kind().problem() is None), "local")

_VARIANTS = """
from pytest_codebench.sandbox.host import bubblewrap, landlock

class Unforked(bubblewrap.Bubblewrap):
    forks = False

def pytest_codebench_sandboxes():
    landlock._NAMESPACES = (0,)
    return {"unforked": Unforked, "no-namespaces": landlock.Landlock}
"""


class Place(NamedTuple):
    project: object
    sandbox: str
    env: dict

    def pytest(self, *arguments):
        return self.project.pytest(f"--sandbox={self.sandbox}", "--suite=evals", *arguments, env=self.env)


@pytest.fixture(
    params=[
        pytest.param(name, marks=() if name == HERE else pytest.mark.integration)
        for name in ("bubblewrap", "unforked", "landlock", "no-namespaces", "local", "podman")
    ]
)
def place(request, project, tmp_path):
    if request.param in ("unforked", "no-namespaces"):
        project.write("conftest.py", _VARIANTS)
    with engine("podman") if request.param == "podman" else nullcontext() as found:
        image = {"CODEBENCH_IMAGE": found.python} if found else {}
        yield Place(project, request.param, {"CODEBENCH_CACHE": str(tmp_path / "cache"), **image})


@pytest.fixture
def here(project, tmp_path):
    return Place(project, HERE, {"CODEBENCH_CACHE": str(tmp_path / "cache")})
