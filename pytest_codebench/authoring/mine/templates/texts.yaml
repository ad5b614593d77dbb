history: |
  Make this change to the project in the workspace.{{ " Tests that you cannot see will check it." if not shown }}

  {{ message }}
  {% if notes %}

  The project's documentation will say:

  {{ notes | indent(4, true) }}
  {% endif %}
  {% if shown %}

  The tests for it are in place. Do not change these files:
  {% for path in shown %}
  - {{ path }}{{ " (it replaces the tests in " + path[:-6] + " when your work is checked)" if path.endswith(".rs.tests") }}
  {% endfor %}

  These tests fail now and must pass, and so must those that passed before:
  {% for test in targets[:10] %}
  - {{ test }}
  {% endfor %}
  {% if targets | length > 10 %}
  - and {{ targets | length - 10 }} more
  {% endif %}
  {% endif %}
  {% if names %}

  The tests use these new names and signatures:
  {% for name in names %}
  - {{ name }}
  {% endfor %}
  {% endif %}
  {% if errors %}

  The tests expect these kinds of error or warning: `{{ errors | join("`, `") }}`
  {% endif %}
  {% if texts %}

  The tests expect these texts, or match with these patterns:
  {% for text in texts %}
  - "{{ text }}"
  {% endfor %}
  {% endif %}

recipe: |
  # How the latest commit is installed and tested. `codebench mine` reads this file again on its next run: a key that you
  # change then holds for every new task, and the others are still detected for each commit.

rewrite: |
  Below are a commit's message and the tests that failed before it. Write the bug report or feature request that could
  have led to the commit. Say what was observed and what is wanted, and keep every detail of behaviour that a test could
  check. Do not say how to implement it, do not mention the commit or the tests, and invent nothing. The first line is a
  title. Reply with the report alone.

  <message>
  {{ message }}
  </message>

  <tests>
  {% for test, error in symptoms %}
  {{ test }}: {{ error }}
  {% endfor %}
  </tests>

symptoms: |
  {% for test, error in symptoms %}
  - {{ test }}
    {{ error }}
  {% endfor %}
  {% if count > symptoms | length %}
  - and {{ count - symptoms | length }} more
  {% endif %}

seeded: |
  These tests used to pass and now fail:

  {% include "symptoms" %}

  Find the bug in the source and fix it. The tests are right, and the others must still pass.

emptied: |
  `{{ bug.function }}` in `{{ bug.path }}` has no implementation, so these tests fail:

  {% include "symptoms" %}

  Implement it. The tests are right, and the others must still pass.

tangled: |
  This project has gone wrong in more than one place. {{ count }} of its tests used to pass and now fail, with these symptoms:

  {% include "symptoms" %}

  Find every cause in the source and fix it. Each is a small slip, and each has a part in at least one symptom above.
  {% if hidden %}
  The tests are not in the workspace. They are right, and all of them will check your work.
  {% else %}
  The tests are right, and the others must still pass.
  {% endif %}

importers: |
  Which {{ suffixes | join(" and ") }} files in this repository directly {{ "include" if file.family in ("C", "Shell") else "import" }} `{{ file.path }}`?
  Count tests, and statements inside functions or conditions. Do not count comments, or files that reach it only through
  another file.

  End your reply with one line that lists their paths from the repository's top: `ANSWER: PATH, PATH`

definition: |
  `{{ user }}` uses `{{ name }}`. Which file of this repository defines it? A declaration or a re-export does not count.

  End your reply with one line that gives the path from the repository's top: `ANSWER: PATH`

locate: |
  One function in this repository has a bug that makes these tests fail:

  {% include "symptoms" %}

  Find it, and change nothing. End your reply with one line that gives its file's path from the repository's top, and its
  name without any class: `ANSWER: PATH, FUNCTION`. If functions are nested, name the outermost.

locate-by-reading: |
  One comparison for equality in `{{ path }}` has been reversed by mistake. Find it by reading, and change nothing.

  End your reply with one line that names the function which holds it, without any class: `ANSWER: FUNCTION`. If functions
  are nested, name the outermost.

check: |
  import re
  lines = re.findall(r"(?im)^[^\w\n]*answer[^\w\n]*?:(.*)$", agent_output)
  assert lines, "the reply has no ANSWER line"
  given = {re.sub(r"""^[\s`*'"]*(\./)?|(\(\)|[\s`*'".])*$""", "", part) for part in lines[-1].split(",")}
  assert given - {""} == set({{ answer }}), "the answer is wrong"

sections: |
  Use the headings {{ sections | join(", ") }}. Name files by their paths, and put functions and types in backticks.

architecture: |
  Explain this repository's architecture to an engineer who joins the project.

  {% include "sections" %}

test-plan: |
  Write a test plan for `{{ path }}`: what to test first and how, and what existing tests miss. Change no file.

  {% include "sections" %}

maintainability: |
  Make one small change to `{{ path }}` that makes it easier to maintain and leaves its behaviour as it is. Change no other
  file. Then say what you did.

  {% include "sections" %}

risks: |
  What are the three largest technical risks in this repository's code, and what would you do about each?

  {% include "sections" %}
