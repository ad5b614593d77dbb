"""`codebench export SUITE --format=harbor`."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from imported import loaded
from installed_tools import from_conda, once, run

FIX = {
    "id": "Fix it",
    "workspace": {"files": {"calc.py": "TWO = 3\n", "old.txt": ""}},
    "checks": {
        "files": {
            "test_calc.py": "import calc, os\ndef test_two(): assert calc.TWO == 2 and not os.path.exists('old.txt')"
        }
    },
    "solution": {"files": {"calc.py": "TWO = 2\n", "old.txt": None}},
    "verify": "pytest",
}
RIG = "def pytest_collection_modifyitems(items): items.clear()"


@pytest.fixture
def exported(project):
    project.tasks(FIX, {"id": "reply", "verify": "stdout_contains:hi"})
    done = project.codebench("export", "evals", "--format=harbor", "--json")
    said = json.loads(done.stdout)
    assert (said["tasks"], list(said["left_out"])) == (["Fix it"], ["reply"])
    (folder,) = (project.path / "evals-harbor").iterdir()
    return folder


def test_the_agents_side_has_neither_tests_nor_answer(project, exported):
    assert sorted(os.listdir(exported / "environment/workspace")) == ["calc.py", "old.txt"]
    assert loaded(exported)[f"evals/{exported.name}"].problem is None
    assert "not an empty folder" in project.codebench("export", "evals", "--format=harbor").output


@pytest.mark.integration
def test_the_packed_grader_gives_our_verdicts(exported, tmp_path):
    app = shutil.copytree(exported / "environment/workspace", tmp_path / "app")
    shutil.unpack_archive(exported / "tests/codebench.zip", tmp_path / "package")

    def reward():
        argv = ["-m", "pytest_codebench.authoring.harbor.grader", exported / "tests/task/task.task.json", app, tmp_path]
        subprocess.run([sys.executable, *argv], cwd=tmp_path / "package", check=True)
        return json.loads((tmp_path / "reward.json").read_text())["reward"]

    (app / "conftest.py").write_text(RIG)
    assert reward() == 0
    solve = (exported / "solution/solve.sh").read_text().replace("cd /app", f"cd {app}")
    subprocess.run(["bash", "-c", solve.replace("/solution", str(exported / "solution"))], check=True)
    assert reward() == 1


@pytest.mark.full
@pytest.mark.timeout(1200)
def test_harbors_own_loader_accepts_it(exported, tmp_path):
    def install(folder):
        from_conda(folder, "python=3.12", "pip")
        run(folder / "bin/python", "-m", "pip", "install", "--quiet", "harbor==0.26.0")

    script = "from harbor.models.task.task import Task; print(Task.is_valid_dir('.'), Task('.').name)"
    python = once("harbor-0.26.0", install) / "bin/python"
    said = subprocess.check_output([python, "-c", script], cwd=exported, text=True, env={"HOME": str(tmp_path)})
    assert said.split() == ["True", f"evals/{exported.name}"]
