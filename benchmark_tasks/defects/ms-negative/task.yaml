title: "ms: the minus sign is misread"
tags: [javascript]
requires: [node>=20]
image: node:22
prompt: |
  This is the npm package ms 2.1.1. `ms("-10.5ms")` returns `undefined` instead of `-10.5`, while the nonsense
  `ms("10-.5")` returns `10`.

  Fix the parser. A minus sign is valid once, at the very start, before any number that is valid without it. Anywhere
  else it makes the text invalid, which gives `undefined`. Nothing else may change: neither which other texts are
  accepted, nor formatting.
workspace:
  npm: ms@2.1.1
  sha256: 1b56f7c22498e0b2a4c2e5dce2656948a3180b2e01feaa64ba027daa3b3118fa
checks: checks/
verify:
  - node: [test]
target_tests: ["test/minus.test.js::fixed::*"]
solution: {edit: index.js, old: &fault '(?:\d+)?\-?\d?\.?\d+', new: '-?(?:\d*\.)?\d+'}
wrong:
  # ".5s" is no longer a duration.
  - {edit: index.js, old: *fault, new: '-?\d+(?:\.\d+)?'}
  # "1." and "1.2.3" now are.
  - {edit: index.js, old: *fault, new: '-?[\d.]+'}
