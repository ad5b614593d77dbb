"""Whatever an agent leaves behind is removed, and nothing else."""

import os

import pytest

from pytest_codebench.core.storage import remove_tree


@pytest.mark.parametrize("link", ["workspace", "workspace/folder/link"])
def test_a_link_goes_and_what_it_points_to_stays(tmp_path, link):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/notes.txt").write_text("mine")
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / "kept")
    remove_tree(tmp_path / "workspace")
    assert (os.listdir(tmp_path), (tmp_path / "kept/notes.txt").read_text()) == (["kept"], "mine")


def test_a_file_in_the_place_of_the_folder_goes(tmp_path):
    (tmp_path / "workspace").write_text("not a folder")
    remove_tree(tmp_path / "workspace")
    assert os.listdir(tmp_path) == []


def test_folders_go_whatever_their_depth_and_permissions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(1500):
        os.mkdir("deep")
        os.chdir("deep")
    os.chmod(".", 0)
    os.chdir(tmp_path)
    remove_tree(tmp_path / "deep")
    assert os.listdir(tmp_path) == []
