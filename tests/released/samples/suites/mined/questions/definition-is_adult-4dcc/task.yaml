prompt: |
  `tests/test_calc.py` uses `is_adult`. Which file of this repository defines it? A declaration or a re-export does not count.

  End your reply with one line that gives the path from the repository's top: `ANSWER: PATH`
kind: question
mode: ask
tags:
- questions
- definition
workspace:
- git: ../../snapshots.bundle
  rev: 69939822b5b53cd30f285c68cce841cd1c3f1854
answer: 'ANSWER: calc.py'
verify:
- python: |
    import re
    lines = re.findall(r"(?im)^[^\w\n]*answer[^\w\n]*?:(.*)$", agent_output)
    assert lines, "the reply has no ANSWER line"
    given = {re.sub(r"""^[\s`*'"]*(\./)?|(\(\)|[\s`*'".])*$""", "", part) for part in lines[-1].split(",")}
    assert given - {""} == set(['calc.py']), "the answer is wrong"
limits:
  turns: 40
  seconds: 600
