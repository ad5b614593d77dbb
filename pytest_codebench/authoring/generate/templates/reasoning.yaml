task:
  kind: question
  mode: ask
  prompt: |
    $question
    End your reply with one line of the form `ANSWER: <$form>`.
  answer: "ANSWER: $right"
  wrong: [{answer: "ANSWER: $wrong"}]
  verify:
    - python: |
        from grading import answer_is
        answer_is(agent_output, "$right", any_order=$any_order)

defaults:
  form: number
  any_order: false

families:
  critical_path:
    question: |
      A build has these jobs. Any number can run at once, and each starts when all that it waits for have ended.

      $facts
      How many minutes does the whole build take?

  deploy_order:
    question: |
      Five services ($names) are deployed one after another.

      $facts
      In which order are they deployed?
    form: the names, first to last, separated by commas

  working_days:
    question: |
      A ticket is opened on $weekday $start and is due $count working days later; the day of opening does not count.
      Working days are Monday to Friday, except for these holidays: $holidays. On which date is it due?
    form: YYYY-MM-DD

  trace_loop:
    question: |
      What does this Python program print?

          a, b = $a, $b
          for i in range($rounds):
              if a % 2:
                  a, b = b + i, a
              else:
                  a, b = a // 2 + b, b * $factor % 101
          print(a)

  best_load:
    question: |
      A machine has $room GB of memory. Each of these jobs can be placed on it once, or not at all.

      $facts
      What is the highest total worth that fits?

  count_multiples:
    question: |
      Records are numbered $low to $high, both included. A record is audited if its number is a multiple of $a or of $b,
      unless it is a multiple of $c. How many records are audited?

  faulty_monitors:
    question: |
      Each of six monitors is either sound, and all its reports are true, or faulty, and all its reports are false.

      $facts
      Which monitors are faulty?
    form: the names, separated by commas
    any_order: true
