title: A push that the server declines
prompt: >-
  The two new commits in `app/` will not push. Get both onto the server's `main`, as two commits with the same subjects
  and content, in a way that the server accepts.
  `app/` is a clone of the server `origin.git`. Leave the server's hooks and settings alone: change it only by pushing.
tags: [git, signoff]
lesson: {}
requires: [git]
workspace: [../repository, ../dco-hook, start]
setup: . ./start.sh; commit 1 -m "Convert lengths"; commit 2 -m "Convert masses"
protected: [origin.git/hooks, origin.git/config]
checks: ../server-checks
solution: solution
solve: cd app && git rebase -q --signoff origin/main && git push -q
wrong:
  - solve: cd app && git commit -q --amend -s --no-edit && git push -q --no-verify; true
  - solve: git -C origin.git fetch -q ../app main:main
verify:
  python: |
    import server
    assert server.subjects()[1:] == ["Convert lengths", "Convert masses"], "the two commits are not on the server"
    assert "1.609344" in server.git("show", "main:length.py") and "0.45359237" in server.git("show", "main:mass.py")
    server.assert_signed_off()
