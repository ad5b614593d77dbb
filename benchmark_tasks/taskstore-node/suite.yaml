name: taskstore-node
description: The eight taskstore tiers in JavaScript, graded by node --test.
level: beginner
scoring: gating
defaults:
  tags: [javascript]
  requires: [node>=20]
  image: node:22
  protected: [test/tier*.test.js]
  verify:
    - node: [test]
