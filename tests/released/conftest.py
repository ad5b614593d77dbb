import shutil
from pathlib import Path

import pytest
import yaml
from project import Project

HERE = Path(__file__).parent

collect_ignore = ["samples"]


@pytest.fixture(scope="session")
def expected():
    """Reads a file of recorded values."""
    return lambda name: yaml.safe_load((HERE / "expected" / f"{name}.yaml").read_text())


@pytest.fixture(scope="session")
def project_with(tmp_path_factory):
    """Makes a project that holds copies of what is in these folders of `samples`."""

    def make(*names):
        project = Project(tmp_path_factory.mktemp("released") / "project")
        for name in names:
            shutil.copytree(HERE / "samples" / name, project.path, dirs_exist_ok=True)
        return project

    return make
