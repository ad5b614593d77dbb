# Each option with a value as it is typed, and as run.json then has it. `true` is a flag; a list repeats.
# `--resume` is in test_released_files.py.
agent: {typed: [noop], saved: [noop]}
model: {typed: [one, two], saved: [one, two]}
base-url: {typed: "{url}", saved: "{url}"}
agent-option: {typed: [retries=0], saved: [retries=0]}
mcp: {typed: mcp.json, saved: mcp.json}
lsp: {typed: true, saved: true}
suite: {typed: [evals], saved: [evals]}
task: {typed: [before, chosen, past-the-limit, too-high], saved: [before, chosen, past-the-limit, too-high]}
from-task: {typed: chosen, saved: chosen}
max-tier: {typed: "3", saved: 3}
limit: {typed: "1", saved: 1}
shard: {typed: 1/1, saved: [1, 1]}
repeat: {typed: "2", saved: 2}
rounds: {typed: "2", saved: 2}
continuous: {typed: true, saved: true}
lessons: {typed: without, saved: without}
lesson-pool: {typed: [pool], saved: [pool]}
judge: {typed: priced@scripted, saved: priced@scripted}
retry-errors: {typed: "0", saved: 0}
max-turns: {typed: "7", saved: 7}
max-tokens: {typed: "900", saved: 900}
agent-timeout: {typed: "40", saved: 40.0}
time-factor: {typed: "1.5", saved: 1.5}
max-cost: {typed: "2.5", saved: 2.5}
max-requests: {typed: "11", saved: 11}
max-total-tokens: {typed: "5000", saved: 5000}
sandbox: {typed: local, saved: local}
concurrency: {typed: "2"}
keep-workspaces: {typed: true}
run-dir: {typed: out}
fail-under: {typed: "0.5", saved: 0.5}
baseline: {typed: baseline.jsonl, saved: baseline.jsonl}
max-regressions: {typed: "3", saved: 3}
