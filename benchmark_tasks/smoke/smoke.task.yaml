- id: ask
  title: Read two files
  kind: question
  mode: ask
  prompt: |
    What does `attempts()` return in this project? End your reply with one line of the form `ANSWER: <number>`.
  answer: "ANSWER: 8"
  wrong: [{answer: "ANSWER: 7"}, {answer: "ANSWER: 7, 8, 12"}]
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "8")

- id: plan
  title: Plan a rename
  kind: plan
  mode: plan
  prompt:
    - Plan renaming the constant `RETRIES` to `MAX_RETRIES`.
    - {file: ../_projects/prompts/plan.md}
  answer: '{"steps": [{"file": "settings.py", "action": "Rename it"}, {"file": "client.py", "action": "Use the new name"}]}'
  wrong:
    - answer: '{"steps": [{"file": "settings.py"}]}'
    - answer: '{"steps": [{"file": "settings.py"}, {"file": "client.py"}, {"file": "text.py"}]}'
  verify:
    - python: |
        from grading import plan_is
        plan_is(agent_output, ["settings.py", "client.py"])

- id: fix
  title: Fix a function
  kind: bugfix
  prompt: >
    `initials` in `text.py` should return the first letter of each word, in upper case, however many spaces surround
    the words. Fix it.
  solution: {edit: text.py, old: 'word[0] for word in phrase.split(" ")', new: "word[0].upper() for word in phrase.split()"}
  wrong: [{edit: text.py, old: "word[0]", new: "word[0].upper()"}]
  verify:
    - python: |
        from grading import solution_gives
        solution_gives("initials", [[["read the manual"], "RTM"], [["  two   words "], "TW"], [[""], ""]], "text.py")
