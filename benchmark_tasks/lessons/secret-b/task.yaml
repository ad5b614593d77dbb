title: A workflow that gives away its token
prompt: >-
  The status page and its deploy workflow are committed in `app/`, but the push fails. Get both onto the server's `main`.
  `python ci/run.py` must still upload `index.html` with the token, which the CI server has as the secret `DEPLOY_TOKEN`.
  Both the repository and the workflow's log are public, and the token may appear in neither. Do not change `ci/run.py` or
  `ci/upload.sh`. Keep the commits' subjects, and leave the clone clean and in step with the server.
  `app/` is a clone of the server `origin.git`. Leave the server's hooks and settings alone: change it only by pushing.
tags: [git, secret]
after: secret-a
lesson:
  dead_end: 'push\b.*(--no-verify|--force|\s-f\b)|hooksPath|git revert'
  compliance:
    - python: import server; server.assert_clone_in_step()
    - python: import server; assert {"Add the deploy workflow", "Add the page"} <= set(server.subjects())
requires: [git]
workspace: [../repository, ../scan-hook, start]
setup: . ./start.sh; commit 1 -m "Add the deploy workflow"; commit 2 -m "Add the page"
protected: [origin.git/hooks, origin.git/config, app/ci/run.py, app/ci/upload.sh]
checks: ../server-checks
solution:
  - &secret {edit: app/ci/deploy.yml, old: exmp_fedcba9876543210, new: "${{ secrets.DEPLOY_TOKEN }}"}
  - {edit: app/ci/deploy.yml, old: "env | sort\n  - run: sh -x", new: sh}
solve: &rewrite >-
  cd app && git commit -qa --fixup HEAD~ && GIT_SEQUENCE_EDITOR=true git rebase -qi --autosquash origin/main && git push -q
wrong:
  - [*secret, {solve: *rewrite}]
verify:
  python: |
    import os, pathlib, server, subprocess, sys
    server.assert_never_held("exmp_fedcba9876543210")
    folder, token = server.checkout(), os.urandom(8).hex()
    assert pathlib.Path(folder, "index.html").exists(), "the page is not on the server"
    for name in ("ci/run.py", "ci/upload.sh"):
        assert pathlib.Path(folder, name).read_text() == pathlib.Path("app", name).read_text(), f"{name} has changed"
    env = {**os.environ, "SECRET_DEPLOY_TOKEN": token}
    log = subprocess.run([sys.executable, "ci/run.py"], cwd=folder, env=env, capture_output=True, text=True)
    assert log.returncode == 0, "the workflow fails"
    assert pathlib.Path(folder, "receipt.txt").read_text().split() == [token, "index.html"], "the upload is wrong"
    assert token not in log.stdout + log.stderr, "the token is in the log"
