title: Read a page after its script has run
kind: question
mode: ask
tags: [mcp]
capability: browser
prompt: |
  Open `index.html` from this folder in a browser, and press its "Show pickup code" button. Which code appears?
  If the browser cannot open local files, give it the page's source as a `data:` URL.

  End your reply with one line of the form `ANSWER: <code>`.
workspace: site
checks: ../../_projects/grading
limits: {turns: 15, seconds: 180}
answer: "ANSWER: 422411"
wrong: [{answer: "ANSWER: 000000"}]
verify:
  - python: |
      from grading import answer_is
      answer_is(agent_output, "422411")
