task:
  kind: scratch
  prompt: |
    Implement `$signature` in `solution.py`, with Python's standard library alone.

    $rules
  workspace:
    files:
      solution.py: |
        def $signature:
            raise NotImplementedError
  solution: {files: {solution.py: $code}}
  wrong: [{files: {solution.py: $mistaken}}]
  verify:
    - python: |
        from grading import solution_gives
        solution_gives("$function", [
        $cases])

# `code` is the function's body; `mistake` is a piece of it, and what a wrong solution has in its place.
families:
  run_lengths:
    signature: compress(text)
    rules: >-
      Return the text with every maximal run of $least or more equal characters replaced by `${before}N${between}C$after`,
      where N is the run's length and C its character. Shorter runs stay as they are.
    code: |
      from itertools import groupby
      runs = ["".join(run) for _, run in groupby(text)]
      return "".join("$before" + str(len(run)) + "$between" + run[0] + "$after" if len(run) >= $least else run for run in runs)
    mistake: [") >= ", ") > "]

  merge_spans:
    signature: merge(spans)
    rules: >-
      `spans` is an unsorted list of `[start, end]` pairs. Merge spans that overlap, or where one starts at most $gap
      after the other ends. Then drop the merged spans whose `end - start` is below $least. Return the rest as a list of
      `[start, end]`, in ascending order.
    code: |
      merged = []
      for start, end in sorted(spans):
          if merged and start - merged[-1][1] <= $gap:
              merged[-1][1] = max(merged[-1][1], end)
          else:
              merged.append([start, end])
      return [span for span in merged if span[1] - span[0] >= $least]
    mistake: ["max(merged[-1][1], end)", end]

  top_words:
    signature: top_words(text)
    rules: >-
      A word is a maximal run of ASCII letters, taken in lower case. Ignore the word "$banned" and words of fewer than
      $length letters. Return a list of the $count most frequent words, or of all if there are fewer: the most frequent
      first, and ties in alphabetical order.
    code: |
      import re
      from collections import Counter
      counts = Counter(word for word in re.findall("[a-z]+", text.lower()) if len(word) >= $length and word != "$banned")
      return sorted(counts, key=lambda word: (-counts[word], word))[:$count]
    mistake: ["(-counts[word], word)", "-counts[word]"]

  check_digit:
    signature: check_value(code)
    rules: >-
      `code` is a string of digits and hyphens, perhaps empty; hyphens are ignored. Starting from the rightmost digit,
      multiply the digits by the weights $weights, repeating the weights as needed, and add up the products. Return the
      smallest non-negative integer that, added to that sum, gives a multiple of $modulus.
    code: |
      digits = code.replace("-", "")[::-1]
      return -sum(int(digit) * $weights[i % 3] for i, digit in enumerate(digits)) % $modulus
    mistake: ["[::-1]", ""]

  first_bad_bracket:
    signature: first_error(text)
    rules: >-
      The characters `$opening` open brackets, and `$closing` close them, in that order; all others are plain text.
      `$escape` makes the character after it, if any, plain text, even another `$escape`. Return the index of the first
      bracket that does not close the innermost open one, closes when none is open, or would make more than $depth open
      at once. If there is none, return `len(text)` when a bracket is left open, and -1 otherwise.
    code: |
      stack, escaped = [], False
      for index, char in enumerate(text):
          if escaped or char == "$escape":
              escaped = not escaped
          elif char in "$opening":
              stack.append("$closing"["$opening".index(char)])
              if len(stack) > $depth:
                  return index
          elif char in "$closing" and (not stack or stack.pop() != char):
              return index
      return len(text) if stack else -1
    mistake: ["stack.pop() != char", "not stack.pop()"]

  rate_limiter:
    signature: admitted(times)
    rules: >-
      `times` lists the arrival times of requests, in order. A request at time t is admitted if fewer than $limit earlier
      requests were admitted at times greater than t - $window. Refused requests do not count. Return a list with a
      boolean for each request.
    code: |
      passed, verdicts = [], []
      for time in times:
          verdicts.append(sum(earlier > time - $window for earlier in passed) < $limit)
          if verdicts[-1]:
              passed.append(time)
      return verdicts
    mistake: ["if verdicts[-1]:", "if True:"]

  cache_evictions:
    signature: evictions(accesses)
    rules: >-
      Simulate a cache that starts empty. Each access is `[key, size]`, and a key always has the same size. An access
      stores the key if it is absent, and makes it the most recently used. Then, while the stored sizes add up to more
      than $capacity, the least recently used key other than "$pinned" is evicted. Return the list of evicted keys, in order.
    code: |
      cache, evicted = {}, []
      for key, size in accesses:
          cache.pop(key, None)
          cache[key] = size
          while sum(cache.values()) > $capacity:
              evicted.append(next(old for old in cache if old != "$pinned"))
              del cache[evicted[-1]]
      return evicted
    mistake: ["cache.pop(key, None)", pass]

  cheapest_route:
    signature: cheapest(grid)
    rules: >-
      `grid` is a non-empty list of equally long strings. Walk from the top left cell, which is `.`, to the bottom right
      one, moving up, down, left or right. Entering `.` costs 1, entering `$mud` costs $cost, and `$wall` cannot be entered.
      Return the lowest total cost, or -1 if there is no route.
    code: |
      import heapq
      queue, seen = [(0, 0, 0)], set()
      while queue:
          cost, row, column = heapq.heappop(queue)
          if (row, column) == (len(grid) - 1, len(grid[0]) - 1):
              return cost
          if (row, column) not in seen:
              seen.add((row, column))
              for r, c in [(row + 1, column), (row, column + 1), (row - 1, column), (row, column - 1)]:
                  if 0 <= r < len(grid) and 0 <= c < len(grid[0]) and grid[r][c] != "$wall":
                      heapq.heappush(queue, (cost + ($cost if grid[r][c] == "$mud" else 1), r, c))
      return -1
    mistake: [", (row - 1, column), (row, column - 1)", ""]

  split_amount:
    signature: split(cents, weights)
    rules: >-
      Take a fee of $fee from `cents`, which is at least 100, and turn the rest into as many whole coins of $unit as it
      holds. Share the coins in proportion to `weights`, a list of positive integers: round each share down, then give
      the coins left over, one each, to the shares that lost most by rounding, the earlier first in a tie. Return the
      list of shares, in cents.
    code: |
      coins, total = (cents - $fee) // $unit, sum(weights)
      shares = [coins * weight // total for weight in weights]
      by_loss = sorted(range(len(weights)), key=lambda i: -(coins * weights[i] % total))
      for i in by_loss[: coins - sum(shares)]:
          shares[i] += 1
      return [share * $unit for share in shares]
    mistake: ["-(coins * weights[i] % total)", "-weights[i]"]

  rule_chain:
    signature: settle(values)
    rules: |-
      `values` is a list of integers, perhaps empty. Apply these steps in order, and return the resulting list. Each step
      reads the list as the step before left it, never its own changes. Positions count from 1.

      $steps
    code: "${statements}return values"
    mistake: ["$last\n    return", return]

# What rule_chain draws from. No step empties the list or evens it out, so each one shows in the result.
steps:
  - rule: Add $many to each value whose position is a multiple of $few.
    code: values = [v + $many if i % $few == 0 else v for i, v in enumerate(values, 1)]
  - rule: Move the last $few values to the front, in their order. A shorter list stays as it is.
    code: values = values[-$few:] + values[:-$few]
  - rule: Cut the list from its start into groups of $few, of which the last may be shorter, and reverse each group.
    code: "values = [v for i in range(0, len(values), $few) for v in reversed(values[i : i + $few])]"
  - rule: From each value that is greater than the one before it, subtract that one.
    code: values = [v - values[i - 1] if i and v > values[i - 1] else v for i, v in enumerate(values)]
  - rule: Move the multiples of $few to the end, keeping their order and that of the others.
    code: "values = sorted(values, key=lambda v: v % $few == 0)"
  - rule: Replace the first of the largest values, if there is one, with two values, $many and then itself minus $many.
    code: values = [p for i, v in enumerate(values) for p in ([$many, v - $many] if i == values.index(max(values)) else [v])]
  - rule: Negate each value that is below the mean of the list and is odd.
    code: values = [-v if v * len(values) < sum(values) and v % 2 else v for v in values]
  - rule: Append the sum of the values at odd positions, divided by $many and rounded towards zero.
    code: values = [*values, int(sum(values[::2]) / $many)]
  - rule: Add to each negative value the number of values after it that are greater than $many.
    code: values = [v + sum(w > $many for w in values[i + 1 :]) if v < 0 else v for i, v in enumerate(values)]
