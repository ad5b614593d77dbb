# The agent runs each prompt as a shell script.
- &pytest
  id: pytest-pass
  prompt: echo 'VALUE = 2' > value.py
  workspace: {files: {value.py: "VALUE = 1\n"}}
  checks:
    files:
      test_value.py: |
        import os
        from value import VALUE

        def test_value():
            assert (VALUE, os.environ["IN_PLAIN"]) == (2, "yes")
  expected_tests: [test_value.py::test_value]
  verify: [{pytest: [test_value.py]}]
- {<<: *pytest, id: pytest-fail, prompt: "echo 'VALUE = 3' > value.py"}

- &python
  id: python-pass
  prompt: echo "$IN_PLAIN" | tee said.txt
  verify:
    - python: |
        import os
        assert open("said.txt").read() == agent_output == os.environ["IN_PLAIN"] + "\n" == "yes\n"
- {<<: *python, id: python-fail, prompt: echo no | tee said.txt}

# The program is outside the workspace, so the agent and the check have it only through `save` and `saved`.
- &setup
  id: setup-pass
  setup: |
    [ "$IN_PLAIN $INSTALLING" = "yes True" ] || exit 1
    mkdir ~/bin && printf '#!/bin/sh\necho hello\n' > ~/bin/greet && chmod +x ~/bin/greet && touch prepared
  prompt: greet > greeting.txt
  verify: ["file_exists:prepared", 'command_exit_0:[ "$(greet) False" = "$(cat greeting.txt) $INSTALLING" ]']
- {<<: *setup, id: setup-fail, prompt: echo bye > greeting.txt}
- {<<: *setup, id: setup-error, setup: exit 3}

- &grown
  id: verifier-pass
  prompt: echo two >> list.txt; echo verifier-pass
  workspace: {files: {list.txt: "one\n"}}
  checks: {files: {hidden.txt: ""}}
  verify: [{grown: list.txt}]
- {<<: *grown, id: verifier-fail, prompt: echo verifier-fail}

- id: deadline
  prompt: sleep 60; touch late
  limits: {seconds: 0.2}
  verify: "file_exists:late"

- id: gateway
  prompt: |
    python -S - <<'END'
    import http.client, os
    connection = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}
    connection.request("POST", "/v1/chat/completions", '{"messages": [{"role": "user", "content": "Hi"}]}', headers)
    print(connection.getresponse().read().decode())
    END
  verify: "stdout_contains:From the model."
