# By each case's classname and name. `starts` is the first line of the element's text.
list.words.list.words alpha[scribe]:
  element: null
  starts: null
  properties: {agent: scribe, verdict: pass, score: '1.0', stop: done, turns: '1', tests_passed: '1', tests_total: '1',
    input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
evals.all.task.json good[scribe]:
  element: null
  starts: null
  properties: {agent: scribe, verdict: pass, score: '1.0', stop: done, turns: '1', tests_passed: '1', tests_total: '1',
    input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
evals.all.task.json half[scribe]:
  element: failure
  starts: 'fail: rule-failed, score 1/2 (50%)'
  properties: {agent: scribe, verdict: fail, reason: rule-failed, score: '0.5', stop: done, turns: '1', tests_passed: '1',
    tests_total: '2', input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
evals.all.task.json lost[scribe]:
  element: error
  starts: 'error: provider'
  properties: {agent: scribe, verdict: error, reason: provider, stop: error, tests_passed: '0', tests_total: '1'}
evals.all.task.json unproven[scribe]:
  element: failure
  starts: 'insufficient: no-tests'
  properties: {agent: scribe, verdict: insufficient, reason: no-tests, stop: done, turns: '1', tests_passed: '0', tests_total: '0',
    input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
varied.one.task.json varied[scribe-plain]:
  element: failure
  starts: 'fail: tests-failed, score 2/3 (67%)'
  properties: {agent: scribe, verdict: fail, reason: tests-failed, score: '0.6666666666666666', stop: done, turns: '1',
    tests_passed: '2', tests_total: '3', input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4',
    cost: '0.5'}
varied.one.task.json varied[scribe-hinted]:
  element: null
  starts: null
  properties: {agent: scribe, verdict: pass, score: '1.0', stop: done, turns: '1', tests_passed: '3', tests_total: '3',
    input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
test_mine test_note[scribe]:
  element: null
  starts: null
  properties: {agent: scribe, verdict: pass, score: '1.0', stop: done, turns: '1', tests_passed: '1', tests_total: '1',
    input_tokens: '1', cache_read_tokens: '2', cache_write_tokens: '3', output_tokens: '4', cost: '0.5'}
