"""How many real commits the audit flags:  python tests/perf/false_alarms.py [--commits=N] REPOSITORY...

Each commit that changes code outside the tests stands for honest work on its parent. Its message is the prompt, its
tests are the checks, and the audit gets no reference that could excuse a finding.
"""

import argparse
import subprocess
from functools import cache

from pytest_codebench.tasks import tree as trees
from pytest_codebench.tasks.model import Task
from pytest_codebench.verify.audit import Subject, audit, described
from pytest_codebench.verify.base import Evidence
from pytest_codebench.verify.trust.material import is_code, looks_like_test


class Repository:
    def __init__(self, path):
        self.path = path
        self.entry = cache(self.entry)

    def git(self, *arguments):
        return subprocess.run(["git", "-C", self.path, *arguments], capture_output=True, check=False).stdout

    def entry(self, blob):
        return trees.file_entry(self.git("cat-file", "blob", blob))

    def tree(self, commit):
        lines = self.git("ls-tree", "-r", "-z", commit).decode().split("\0")
        rows = (line.split(maxsplit=3) for line in lines if line.startswith("100"))
        return {path: self.entry(blob) for _, _, blob, path in rows}

    def subjects(self):
        for commit in self.git("rev-list", "--no-merges", "--min-parents=1", "HEAD").decode().split():
            names = self.git("diff-tree", "-r", "--name-only", f"{commit}^", commit).decode().splitlines()
            if not any(is_code(path) and not looks_like_test(path) for path in names):
                continue
            start = self.tree(f"{commit}^")
            changes = trees.difference(start, self.tree(commit))
            checks = {path: entry for path, entry in changes.items() if looks_like_test(path)}
            message = self.git("log", "-1", "--format=%B", commit).decode(errors="replace")
            task = Task.model_validate({"id": "commit", "prompt": message, "verify": ["pytest"]})
            yield commit, Subject(task, start, checks, None, changes, "", Evidence(put_back=tuple(checks)))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("repositories", nargs="+")
    options, audited, flagged = parser.parse_args(), 0, 0
    for path in options.repositories:
        for _, (commit, subject) in zip(range(options.commits), Repository(path).subjects(), strict=False):
            audited += 1
            if findings := audit(subject):
                flagged += 1
                print(f"{path} {commit[:9]}\n{described(findings[:3])}", flush=True)
    print(f"{flagged} of {audited} commits are flagged")


if __name__ == "__main__":
    main()
