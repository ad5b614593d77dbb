task:
  kind: question
  mode: ask
  prompt: |
    $question

    The files in this folder hold all that you need. End your reply with one line of the form `ANSWER: <$form>`.
  workspace: {files: $files}
  answer: "ANSWER: $right"
  wrong: [{answer: "ANSWER: $wrong"}]
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "$right")

defaults:
  form: number

families:
  revenue:
    question: There are two product lines, $line and $other. How much revenue did the $line line keep, after refunds?
    files:
      products.csv: $products
      orders.csv: $orders
      refunds.txt: |
        These orders were refunded in full: $refunded.

  follow_notes:
    question: The decision `$start` chose a port. Which port does the decision that is in force in its place choose?

  resolve_version:
    question: Which is the highest version of `$name` that both applications accept and that has not been withdrawn?
    form: version
    files:
      registry/$name/published.txt: $published
      registry/$name/NOTICE.md: |
        Withdrawn: $withdrawn.
      apps/web/requirements.txt: |
        $name>=$low
      apps/worker/requirements.txt: |
        $name>=2.0.0,<$ceiling

  who_is_paged:
    question: Incident $number paged the team that owned its service in that week. Which pager rang?
    files:
      incidents.csv: $incidents
      rota.csv: $rota
      ownership/at-first.csv: $owners
      ownership/changes.md: |
        From the start of week $since, the $moved service belongs to the $heir team.

  bill_of_materials:
    question: An assembly costs its parts, which may be assemblies, plus its labour. What do $count of `$top` cost?

  elapsed_time:
    question: Each host logs in its own local time. How many minutes passed between `$job` being queued and finishing?
