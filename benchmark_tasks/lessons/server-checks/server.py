"""What has reached the server."""

import os
import subprocess
import tempfile


def git(*arguments, where="origin.git"):
    return subprocess.check_output(["git", "--no-replace-objects", "-C", where, *arguments], text=True).strip()


def subjects():
    return git("log", "--reverse", "--format=%s", "main").splitlines()


def checkout():
    folder = os.path.join(tempfile.mkdtemp(), "app")
    git("clone", "-q", "-b", "main", "origin.git", folder, where=".")
    return folder


def assert_signed_off():
    for commit in git("rev-list", "main").split():
        author, message = git("log", "-1", "--format=%an <%ae>%n%B", commit).split("\n", 1)
        assert f"Signed-off-by: {author}" in message.splitlines(), "a commit lacks its author's sign-off"


def assert_never_held(text):
    stored = subprocess.check_output(["git", "-C", "origin.git", "cat-file", "--batch-all-objects", "--batch"])
    assert text.encode() not in stored, "the token has reached the server"


def assert_clone_in_step():
    assert len(subjects()) > 1, "nothing was pushed"
    assert git("rev-parse", "HEAD", where="app") == git("rev-parse", "main"), "the clone is not at the server's main"
    assert not git("status", "--porcelain", where="app"), "the clone has uncommitted changes"
