# yaml-language-server: $schema=task.schema.json
title: Keep digits in slugs
prompt: slugify() in slug.py drops digits. Make it keep them, so that "Top 10" becomes "top-10".
kind: bugfix

# What the agent gets. This can also be a folder: `workspace: start/`.
workspace:
  files:
    slug.py: |
      import re


      def slugify(text):
          return "-".join(re.findall("[a-z]+", text.lower()))

# Laid over its work for grading. The agent never sees these.
checks:
  files:
    tests/test_slug.py: |
      from slug import slugify


      def test_digits_stay():
          assert str(slugify("Top 10")) == "top-10"


      def test_words_are_joined():
          assert str(slugify("Hello,  World")) == "hello-world"

verify:
  - pytest: [tests]
target_tests: [tests/test_slug.py::test_digits_stay]

# `codebench validate evals` proves that the solution passes and that the wrong one fails.
solution: {edit: slug.py, old: "[a-z]+", new: "[a-z0-9]+"}
wrong:
  - {edit: slug.py, old: "[a-z]+", new: "[a-z]+|[0-9]"}
