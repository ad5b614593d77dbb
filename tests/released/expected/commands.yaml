# Arguments are in order. `{}` takes one optional value and has no default.
compare:
  arguments:
  - {required: true}
  - {required: true}
  options:
    --max-regressions: {}
    --json: {flag: true}
doctor:
  arguments: []
  options:
    --agent: {many: true}
    --model: {many: true}
    --base-url: {}
    --agent-option: {many: true}
    --suite: {many: true}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
export:
  arguments:
  - {required: true}
  options:
    --output: {required: true}
    --commit: {}
    --patch: {}
    --json: {flag: true}
gate:
  arguments:
  - {required: true}
  options:
    --commit: {}
    --patch: {}
    --fail-under: {}
    --baseline: {}
    --max-regressions: {}
    --json: {flag: true}
generate:
  arguments: []
  options:
    --profile:
      choices: [smoke, standard, full, coding, fixtures]
      default: standard
    --count: {}
    --seed: {default: '0'}
    --output: {required: true}
    --json: {flag: true}
init:
  arguments:
  - {default: .}
  options:
    --json: {flag: true}
list:
  arguments:
  - {}
  options:
    --json: {flag: true}
merge:
  arguments:
  - {required: true, many: true}
  options:
    --output: {required: true}
    --json: {flag: true}
mine:
  arguments:
  - {required: true}
  options:
    --output: {required: true}
    --from:
      many: true
      choices: [questions, history, mutation]
    --limit: {default: '50'}
    --commits: {default: '200'}
    --rev: {}
    --test-command: {}
    --build-command: {}
    --requirement: {many: true}
    --setup: {many: true}
    --rewrite: {}
    --base-url: {}
    --concurrency: {}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
regrade:
  arguments:
  - {required: true}
  options:
    --suite: {many: true}
    --output: {}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
repair:
  arguments: []
  options:
    --task-file: {required: true}
    --agent: {required: true}
    --model: {}
    --base-url: {}
    --agent-option: {many: true}
    --rounds: {default: '3'}
    --base: {}
    --output: {}
    --max-turns: {}
    --agent-timeout: {}
    --max-cost: {}
    --repo: {default: .}
    --pytest: {many: true}
    --node: {many: true}
    --target-test: {many: true}
    --run-dir: {}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
report:
  arguments:
  - {required: true, many: true}
  options:
    --format:
      choices: [text, json, csv, markdown, html, honest, swebench]
      default: text
    --json: {flag: true}
    --output: {}
    -v: {flag: true}
    --verbose: {flag: true}
scan:
  arguments:
  - {required: true}
  options:
    --json: {flag: true}
serve:
  arguments:
  - {many: true}
  options:
    --suite: {many: true}
    --port: {default: '8765'}
    --max-runs: {default: '2'}
    --runs: {default: .codebench/runs}
validate:
  arguments:
  - {required: true, many: true}
  options:
    --task: {many: true}
    --repeat: {default: '3'}
    --lock: {flag: true}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
verify:
  arguments: []
  options:
    --patch: {required: true}
    --base: {default: HEAD}
    --repo: {default: .}
    --pytest: {many: true}
    --node: {many: true}
    --target-test: {many: true}
    --run-dir: {}
    --sandbox: {default: auto}
    --time-factor: {default: '1.0'}
    --json: {flag: true}
