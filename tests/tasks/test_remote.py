"""Remote sources, from repositories and registries that are made here."""

import hashlib
import http.server
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading

import pytest

from pytest_codebench.core.errors import TrialError
from pytest_codebench.tasks import archives
from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.model import Source
from pytest_codebench.tasks.remote import fetch, revision


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEBENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def repository(project, need):
    need("git")
    project.git("init", "-q", "-b", "main")
    return project


def commit(repository, **files):
    for name, text in files.items():
        repository.write(name, text)
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Change")
    return repository.git("rev-parse", "HEAD")


def contents(**source):
    return {path: entry.read() for path, entry in trees.scan(fetch(Source(**source))).items()}


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_revision_comes_byte_for_byte_and_the_repository_is_untouched(repository, tmp_path, monkeypatch, scheme):
    attributes = "* text eol=crlf export-subst ident\ntests export-ignore\n"
    files = {".gitattributes": attributes, "tests/é x.py": "$Format:%H$ $Id$\n", "empty": "", "run": "#!/bin/sh\n"}
    repository.write("run", "").chmod(0o755)
    (repository.path / "link").symlink_to("run")
    first = commit(repository, **files)
    commit(repository, answer="42")
    hook = repository.write("../hooks/reference-transaction", f"#!/bin/sh\ntouch {tmp_path}/hook-ran\n")
    hook.chmod(0o755)
    settings = repository.write("../gitconfig", f"[core]\nautocrlf = true\nhooksPath = {hook.parent}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    before, source = trees.scan(repository.path), {"git": f"{scheme}{repository.path}", "rev": first}
    assert contents(**source) == {"link": b"run", **{path: text.encode() for path, text in files.items()}}
    assert os.access(fetch(Source(**source)) / "run", os.X_OK)
    assert trees.scan(repository.path) == before
    assert not (tmp_path / "hook-ran").exists()


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("name", ["main", "HEAD", "v1", "refs/pull/1/head"])
def test_a_moving_name_is_resolved_afresh(repository, scheme, name):
    source = {"git": f"{scheme}{repository.path}", "rev": name}
    for text in ("old", "new"):
        latest = commit(repository, file=text)
        repository.git("tag", "-fam", "Release", "v1")
        repository.git("update-ref", "refs/pull/1/head", latest)
        assert (revision(Source(**source)), contents(**source)) == (latest, {"file": text.encode()})


def test_one_download_serves_every_revision(repository, tmp_path):
    commits = [commit(repository, file=str(number)) for number in range(3)]
    url = f"file://{repository.path}"
    assert contents(git=url, rev=commits[0][:8]) == {"file": b"0"}
    shutil.rmtree(repository.path)
    assert [contents(git=url, rev=each)["file"] for each in commits] == [b"0", b"1", b"2"]


def test_a_bundle_is_a_repository(repository, tmp_path):
    rev = commit(repository, file="bundled")
    repository.git("bundle", "create", "-q", str(tmp_path / "history.bundle"), "main")
    assert contents(git=str(tmp_path / "history.bundle"), rev=rev) == {"file": b"bundled"}


def test_large_revisions_come_in_batches_up_to_a_limit(repository, monkeypatch):
    files = {name: name * (6 << 20) for name in "abcd"}
    assert contents(git=str(repository.path), rev=commit(repository, **files)) == {
        k: v.encode() for k, v in files.items()
    }
    monkeypatch.setattr(archives, "MAX_ENTRIES", 4)
    with pytest.raises(TrialError, match="past the limit"):
        contents(git=str(repository.path), rev=commit(repository, e=""))


def test_a_path_that_leads_out_is_refused(repository, tmp_path):
    def tree(line):
        return subprocess.check_output(["git", "mktree"], cwd=repository.path, input=line, text=True).strip()

    commit(repository, file="x")
    inner = tree(f"100644 blob {repository.git('rev-parse', 'HEAD:file')}\tescaped\n")
    rev = repository.git("commit-tree", "-m", "Escape", tree(f"040000 tree {inner}\t..\n"))
    with pytest.raises(TrialError, match="not inside"):
        contents(git=str(repository.path), rev=rev)
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_bad_revision_or_repository_is_named(repository, tmp_path, scheme):
    commit(repository, **{"folder/file": "x"})
    for rev in ("nope", "0" * 40, f"--upload-pack=touch {tmp_path}/ran"):
        with pytest.raises(TrialError, match=f"has no commit '{rev}'"):
            contents(git=f"{scheme}{repository.path}", rev=rev)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(TrialError, match=r"cannot read the repository .*folder"):
        contents(git=f"{scheme}{repository.path}/folder", rev="main")


@pytest.mark.parametrize(
    "source",
    [{"pypi": name} for name in ("six", "-e .", "a==1 --index-url=x", "a==1\nb==2")]
    + [{"npm": name} for name in ("ms", "--registry=x@1.0.0", "../x@1.0.0", "x@file:..")],
)
def test_only_a_pinned_name_reaches_an_installer(source):
    with pytest.raises(TrialError, match="as name"):
        contents(**source, sha256="0" * 64)


def tarball(top, files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return stream.getvalue()


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """Pages by path, served on loopback to a pip and an npm that have no other settings."""
    pages = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/octet-stream")
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.upper().startswith(("PIP_", "NPM_"))]:
            monkeypatch.delenv(name)
        settings = {"PIP_INDEX_URL": url, "PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        settings |= {"npm_config_registry": url, "npm_config_update_notifier": "false", "HOME": str(tmp_path)}
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        yield url, pages
        server.shutdown()


@pytest.mark.integration
def test_an_sdist_runs_nothing_before_its_hash_is_checked(registry, tmp_path):
    backend = f"""import os
open({str(tmp_path / "ran")!r}, "w")
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    os.mkdir(folder + "/sample-1.0.dist-info")
    open(folder + "/sample-1.0.dist-info/METADATA", "w").write("Metadata-Version: 2.1\\nName: sample\\nVersion: 1.0\\n")
    return "sample-1.0.dist-info"
"""
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files, pages = {"pyproject.toml": project, "backend.py": backend}, registry[1]
    pages["/sample/"] = b'<a href="/sample-1.0.tar.gz">sample-1.0.tar.gz</a>'
    pages["/sample-1.0.tar.gz"] = data = tarball("sample-1.0", files)
    with pytest.raises(TrialError, match="DO NOT MATCH"):
        contents(pypi="sample==1.0", sha256="0" * 64)
    assert not (tmp_path / "ran").exists()
    for _ in ("from the registry", "from the cache"):
        assert contents(pypi="sample==1.0", sha256=hashlib.sha256(data).hexdigest().upper()).keys() == files.keys()
        pages.clear()


@pytest.mark.integration
def test_an_npm_tarball_is_checked_and_runs_nothing(registry, tmp_path, need):
    need("npm")
    url, pages = registry
    about = {"name": "@example/sample", "version": "1.0.0"}
    about["scripts"] = dict.fromkeys(("prepack", "prepare", "install"), f"touch {tmp_path}/ran")
    versions = {"1.0.0": {**about, "dist": {"tarball": f"{url}/sample.tgz"}}}
    pages["/@example%2fsample"] = json.dumps({"name": about["name"], "versions": versions}).encode()
    pages["/sample.tgz"] = data = tarball("package", {"package.json": json.dumps(about), "lib/index.js": ""})
    right = hashlib.sha256(data).hexdigest()
    with pytest.raises(TrialError, match=f"has the sha256 {right}"):
        contents(npm="@example/sample@1.0.0", sha256="0" * 64)
    assert contents(npm="@example/sample@1.0.0", sha256=right).keys() == {"package.json", "lib/index.js"}
    assert not (tmp_path / "ran").exists()
