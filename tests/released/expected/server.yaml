# The routes, what they say of a suite with one task, and a request with every key.
routes:
- GET /api/benchmark/suites
- GET /api/benchmark/tasks
- POST /api/benchmark/run
- POST /api/benchmark/run/stream
- GET /api/benchmark/runs
- GET /api/benchmark/runs/{id}
- GET /api/benchmark/runs/{id}/report
suite:
  name: evals
  description: ''
  level: null
  scoring: gating
  tasks: 1
  requires: []
task:
  id: only
  title: null
  kind: null
  mode: agent
  tier: null
  tags: []
  capability: null
  limits:
    turns: 30
    seconds: 300.0
    verify_seconds: 120.0
    setup_seconds: 900.0
    workspace_mb: 1024
    memory_mb: null
    cpus: null
    processes: null
  requires: []
  after: null
request:
  suite: evals
  tasks:
  - absent
  maxTier: 1
  maxIterations: 5
  timeoutMs: 1000
  continuous: true
  lsp: true
