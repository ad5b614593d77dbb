"""Archives from any system unpack alike, inside their folder and within limits."""

import gzip
import io
import os
import tarfile
import unicodedata
import zipfile

import pytest
from imported import write, zipped

from pytest_codebench.core.errors import TrialError
from pytest_codebench.tasks import archives
from pytest_codebench.tasks.tree import scan


def unpacked(archive):
    (folder := archive.with_name("out")).mkdir()
    archives.unpack(archive, folder)
    return {name: entry.read() for name, entry in scan(folder).items()}


def tarred(path, *members):
    """Each member is a name with its content, or a name with a type and a target."""
    with tarfile.open(path, "w:gz") as archive:
        for name, *rest in members:
            info, data = tarfile.TarInfo(name), rest[0] if len(rest) == 1 else b""
            info.size = len(data)
            if len(rest) == 2:
                info.type, info.linkname = rest
            archive.addfile(info, io.BytesIO(data))
    return path


def test_a_zip_from_macos_loses_its_litter_and_keeps_its_names(tmp_path):
    name = unicodedata.normalize("NFD", "t/café.txt").encode()
    files = {"x" * len(name): "a", "__MACOSX/t/._café.txt": "", "t/.DS_Store": "", "t/._b": ""}
    archive = zipped(tmp_path / "a.zip", files)
    write(archive, archive.read_bytes().replace(b"x" * len(name), name))  # UTF-8, without the flag that says so.
    assert archives.has_folder(archive, "t")
    assert unpacked(archive) == {"t/café.txt": b"a"}


def test_a_zip_from_windows_has_folders_and_no_litter(tmp_path):
    folder = zipfile.ZipInfo("t")
    folder.external_attr = 0x10
    archive = zipped(tmp_path / "a.ZIP", {folder: "", "t\\sub\\a.txt": "a", "t\\Thumbs.db": "", "t\\desktop.ini": ""})
    assert archives.has_folder(archive, "t") and not archives.has_folder(archive, "sub")
    assert unpacked(archive) == {"t/sub/a.txt": b"a"}


def test_links_inside_a_tar_are_kept(tmp_path):
    links = [("soft", tarfile.SYMTYPE, "a"), ("hard", tarfile.LNKTYPE, "a"), ("harder", tarfile.LNKTYPE, "hard")]
    files = unpacked(tarred(tmp_path / "a.tgz", ("a", b"text"), *links))
    assert files == {"a": b"text", "soft": b"a", "hard": b"text", "harder": b"text"}
    assert (tmp_path / "out/soft").is_symlink()


HARD_LINKS = [(f"f{n + 1}", tarfile.LNKTYPE, f"f{n}") for n in range(3)]
REFUSED = {
    "parent": ([("../escaped", b"")], "not inside"),
    "absolute": ([("/escaped", b"")], "not inside"),
    "link-out": ([("link", tarfile.SYMTYPE, "..")], "out of the workspace"),
    "through-link": ([("link", tarfile.SYMTYPE, "."), ("link/a", b"")], "through a link"),
    "hard-link-out": ([("link", tarfile.LNKTYPE, "../escaped")], "not in the archive"),
    "pipe": ([("pipe", tarfile.FIFOTYPE, "")], "a device or a pipe"),
    "large": ([("a", bytes(1 << 20)), ("b", b"x")], "limit of 1 MB"),
    "large-by-hard-links": ([("f0", bytes(300_000)), *HARD_LINKS], "limit of 1 MB"),
    "many": ([(str(n), b"") for n in range(11)], "limit of 10 entries"),
    "long": ([("a/" * 600 + "a", b"")], "limit of 1000 characters"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_archive_is_refused_before_anything_is_written(tmp_path, monkeypatch, name):
    monkeypatch.setattr(archives, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(archives, "MAX_ENTRIES", 10)
    members, cause = REFUSED[name]
    with pytest.raises(TrialError, match=cause):
        unpacked(tarred(tmp_path / "a.tgz", ("first", b""), *members))
    assert sorted(os.listdir(tmp_path)) == ["a.tgz", "out"] and not os.listdir(tmp_path / "out")


def test_a_zip_cannot_lead_out_with_backslashes(tmp_path):
    with pytest.raises(TrialError, match="not inside"):
        unpacked(zipped(tmp_path / "a.zip", {"a\\..\\..\\escaped": ""}))


def test_a_page_saved_in_place_of_an_archive_is_named(tmp_path):
    with pytest.raises(TrialError, match=r"a\.zip is damaged, or is no zip or tar archive"):
        unpacked(write(tmp_path / "a.zip", "<html>Not found</html>"))


FILES = {"a.txt": b"text " * 20, "b.txt": b"more"}


def assert_whole_or_refused(archive, put):
    data = archive.read_bytes()
    for at in range(len(data)):
        damaged = write(archive.parent / str(at) / archive.name, data[:at] + put + data[at + len(put) :])
        try:
            assert unpacked(damaged) == FILES, at
        except TrialError as error:
            assert archive.name in str(error)


@pytest.mark.parametrize("put", [b"\0", b"\xff", b"/", b"@", b"._"])
def test_a_damaged_zip_never_gives_other_content(tmp_path, put):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name, content in FILES.items():
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    assert_whole_or_refused(tmp_path / "a.zip", put)


@pytest.mark.parametrize("put", [b"\0", b"\xff", b"@"])
def test_a_damaged_compressed_tar_never_gives_other_content(tmp_path, put):
    assert_whole_or_refused(tarred(tmp_path / "a.tgz", *FILES.items()), put)


@pytest.mark.parametrize("size", [1030, None])
def test_a_tar_with_a_cut_or_damaged_header_is_refused(tmp_path, size):
    data = gzip.decompress(tarred(tmp_path / "a.tgz", *FILES.items()).read_bytes())
    with pytest.raises(TrialError, match=r"a\.tar is damaged"):
        unpacked(write(tmp_path / "a.tar", data.replace(b"b.txt", b"c.txt")[:size]))
