- {id: least, prompt: Do it., verify: "file_exists:a"}
- id: every-key
  title: Not in the hash
  prompt: [First., {file: prompt.txt}]
  kind: bugfix
  tier: 2
  tags: [one, two]
  capability: editing
  workspace: start
  protected: [docs, "*.lock"]
  checks: {files: {test_value.py: "def test_value(): pass\n"}}
  solution: {edit: value.py, old: "1", new: "2"}
  solve: touch solved
  answer: Done, café.
  wrong: [{answer: "No."}, {solve: "true"}, [{files: {value.py: ""}}]]
  verify: [{pytest: {paths: [test_value.py], args: [-x]}}, {any: ["file_exists:a", {all: [exit_0, static]}]}]
  target_tests: ["test_value.py::*"]
  expected_tests: [test_value.py::test_value]
  limits: {turns: 5, seconds: 60, verify_seconds: 30.5, setup_seconds: 20, workspace_mb: 64, memory_mb: 256, cpus: 1.5, processes: 32}
  setup: [touch prepared]
  git: true
  requires: [git, node>=22.5]
  requirements: [example==1.0]
  network: true
  metadata: {owner: us}
- id: defaults-spelled-out
  prompt: Do it.
  mode: agent
  git: false
  network: false
  limits: {turns: 30, seconds: 300}
  verify: "file_exists:a"
- {id: no-targets, prompt: Do it., target_tests: [], requires: {node: 20, git: "*"}, verify: {node: [test]}}
- {id: ask, prompt: Why?, kind: question, mode: ask, leave_alone: true, verify: {python: assert agent_output}}
- {id: image-name, prompt: Do it., image: "example:1", workdir: /app, verify: "file_exists:a"}
- {id: image-built, prompt: Do it., image: {dockerfile: image/Dockerfile}, verify: "file_exists:a"}
- {id: link, prompt: Go on., after: least, verify: "file_exists:b"}
- {id: lesson-a, prompt: Learn., lesson: {}, verify: "file_exists:a"}
- id: lesson-b
  prompt: Use it.
  after: lesson-a
  lesson: {pool: pool, dead_end: 'push\b.*--force', compliance: ["file_exists:c"]}
  verify: "file_exists:b"
- {id: part-of-folder, prompt: Do it., workspace: {path: start, subdir: docs, to: text}, verify: "file_exists:a"}
- {id: one-file, prompt: Do it., workspace: {path: prompt.txt, to: a/b.txt}, verify: "file_exists:a"}
- {id: zip, prompt: Do it., workspace: {path: start.zip, subdir: top}, verify: "file_exists:a"}
- {id: tar, prompt: Do it., workspace: start.tar.gz, verify: "file_exists:a"}
- {id: files, prompt: Do it., workspace: [start, {files: {new.txt: 1, value.py: null}}], verify: "file_exists:a"}
- {id: patch, prompt: Do it., workspace: start, solution: {patch: fix.patch}, verify: "file_exists:a"}
- id: diff
  prompt: Do it.
  workspace: start
  solution: {diff: "--- a/value.py\n+++ b/value.py\n@@ -1 +1 @@\n-VALUE = 1\n+VALUE = 2\n"}
  verify: "file_exists:a"
- {id: git, prompt: Do it., workspace: {git: history.bundle, rev: main, subdir: tests, to: old}, verify: "file_exists:a"}
# These two are hashed by their names, and nothing is fetched.
- id: pypi
  prompt: Do it.
  workspace: {pypi: example==1.0, sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
  verify: "file_exists:a"
- id: npm
  prompt: Do it.
  workspace: {npm: example@1.0.0, sha256: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb}
  verify: "file_exists:a"
