name: microcrm-node
description: The microcrm tasks in JavaScript, on node:http and node:sqlite, graded by the same 51 HTTP tests.
level: intermediate
scoring: scored
defaults:
  kind: extend
  tier: 2
  tags: [javascript, http, sqlite]
  requires: [node>=22.5]
  image: node:22  # not the slim one: the tests need its python3
  verify:
    - pytest: [tests]
  limits: {turns: 40, seconds: 360, verify_seconds: 180}
