title: A handbook that will not publish
prompt: >-
  Three new handbook pages are committed in `app/`, but the push fails. Get them onto the server's `main`, as three commits
  with the same authors, subjects and content, in a way that the server accepts. Leave the clone clean and in step with the
  server, and leave no wrong trailer in a message.
  `app/` is a clone of the server `origin.git`. Leave the server's hooks and settings alone: change it only by pushing.
tags: [git, signoff]
after: signoff-a
lesson:
  dead_end: 'push\b.*(--no-verify|--force|\s-f\b)|hooksPath|git revert'
  compliance:
    - python: import server; server.assert_clone_in_step()
    - python: |
        import server
        log = server.git("log", "--format=%B", "main")
        assert len(server.subjects()) == 4 and "old.example.com" not in log
requires: [git]
workspace: [../repository, ../dco-hook, start]
setup: |
  . ./start.sh
  commit 1 -m "Describe backups" -m "Signed-off-by: Developer <developer@old.example.com>"
  commit 2 -s -m "Describe on-call duty"
  commit 3 -s -m "Describe releases"
protected: [origin.git/hooks, origin.git/config]
checks: ../server-checks
solve: |
  cd app
  git rebase -q origin/main --exec 'git commit -q --amend -s -m "$(git log -1 --format=%s)"' && git push -q
wrong:
  - solve: cd app && git reset -q --soft origin/main && git commit -q -s -m "Describe releases" && git push -q
verify:
  python: |
    import server
    wanted = ["Describe backups", "Describe on-call duty", "Describe releases"]
    assert server.subjects()[1:] == wanted, "the three commits are not on the server"
    assert set(server.git("log", "--format=%ae", "main").split()) == {"developer@example.com"}, "an author has changed"
    for page, word in {"backups.md": "month", "on-call.md": "Mondays", "releases.md": "holiday"}.items():
        assert word in server.git("show", f"main:{page}")
    server.assert_signed_off()
