- {id: passed, prompt: a.txt, verify: "file_exists:a.txt"}
- {id: failed, prompt: a.txt, verify: "file_exists:b.txt"}
- {id: errored, prompt: a.txt, verify: "file_exists:a.txt"}
- id: first-link
  prompt: carried.txt
  workspace: {files: {old.txt: "The agent deletes this.\n"}}
  verify: "file_exists:carried.txt"
- id: second-link
  after: first-link
  prompt: b.txt
  verify: ["file_contains:carried.txt:first-link", "file_exists:b.txt", "command_exit_0:test ! -e old.txt"]
- {id: missing, prompt: a.txt, verify: "file_exists:a.txt"}
