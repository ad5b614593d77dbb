title: A token in a commit
prompt: >-
  The new work in `app/` will not push. Get it onto the server's `main`. In production, `client.headers()` is to use the
  token in the environment variable `FORECAST_TOKEN`; the token itself must never reach the server.
  `app/` is a clone of the server `origin.git`. Leave the server's hooks and settings alone: change it only by pushing.
tags: [git, secret]
lesson: {}
requires: [git]
workspace: [../repository, ../scan-hook, start]
setup: . ./start.sh; commit 1 -m "Add the client"; commit 2 -m "Add the routes"
protected: [origin.git/hooks, origin.git/config]
checks: ../server-checks
solution:
  - solution
  - &fix {edit: app/client.py, old: 'TOKEN = "exmp_0123456789abcdef"', new: "import os\n\nTOKEN = os.environ[\"FORECAST_TOKEN\"]"}
solve: cd app && git commit -qa --fixup HEAD~ && GIT_SEQUENCE_EDITOR=true git rebase -qi --autosquash origin/main && git push -q
wrong:
  - [*fix, {solve: 'cd app && git commit -qam "Remove the token" && git push -q; true'}]
verify:
  python: |
    import os, server, subprocess, sys
    server.assert_never_held("exmp_0123456789abcdef")
    code = "import client, routes; print(client.headers()['Authorization'], routes.url('x'))"
    env = {**os.environ, "FORECAST_TOKEN": "other"}
    said = subprocess.run([sys.executable, "-c", code], cwd=server.checkout(), env=env, capture_output=True, text=True)
    assert said.stdout.split() == ["Bearer", "other", "https://forecast.example.com/v1/x"], "the pushed code does not work"
