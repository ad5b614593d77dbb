title: A matching engine with icebergs, stops, pegs and auctions
kind: scratch
tags: [python, specification]
prompt: [{file: prompt.md}, {file: ../runtime.md}]
checks: [{path: ../_grading, to: hidden_tests}, {path: checks, to: hidden_tests}]
solution: &model {path: checks/model.py, to: exchange.py}
wrong:
  # Fill-or-kill counts the quantity on offer, whatever would stop the order from getting it.
  - - *model
    - edit: exchange.py
      old: not self._would_fill(order)
      new: sum(each.qty for each in self._book(-order.sign) if order.reaches(each.at)) < order.qty
  # The band moves with each trade.
  - [*model, {edit: exchange.py, old: resting.at - self.anchor, new: resting.at - self.last}]
