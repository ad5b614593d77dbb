# Parameters and fields are `name` or `name=default`; `...` is a default that is no plain value.
Agent:
  methods:
    run: [context]
AgentContext:
  constructor: [prompt, mode, workspace, limits, clock, transcript, task, attempt=1, round=1, tools=(), budget=...]
  dataclass: true
  attributes: [prompt, mode, workspace, limits, clock, transcript, task, attempt, round, tools, budget, cancel]
AgentResult:
  constructor: [output='', stop='done', usage=None, turns=None, notes=()]
  dataclass: true
  attributes: [output, stop, usage, turns, notes]
AgentSettings:
  fields: [agent='command', model=None, base_url=None, api_key_env=None, command=None, 'env={}', read_paths=(), ignore=(),
    prices=None, 'options={}', name, argument='', directory=..., mcp=None, lsp=False]
  methods:
    public: []
Evidence:
  fields: ['results={}', timed_out=False, tampering=None, log='', 'descriptive={}']
  methods:
    of: [results, '**fields']
    combined: [parts]
Record:
  fields: [format=1, suite, task, agent, model=None, variant=None, attempt=1, task_hash='', agent_hash='', scoring='gating',
    tier=None, kind=None, mode='agent', tags=(), after=None, verdict, reason=None, score=None, tests=..., stop=None, turns=None,
    truncations=0, seconds=0.0, sandbox=None, usage=..., usage_source='unknown', model_seconds=None, agent_version=None,
    round=1, retries=0, 'limits={}', detail='', notes=(), 'rules={}', 'changes={}', 'parts={}', 'descriptive={}', folder=None]
  attributes: [key]
  methods:
    ended: [verdict, reason, '**fields']
Result:
  fields: [outcome, message='', kind='test']
Sandbox:
  attributes: [name, runs_images, stops]
  methods:
    problem: []
    open: [spec]
Session:
  attributes: [root, temp, host, python]
  methods:
    spawn: [argv, env]
    exec: [command]
    put: [changes]
    get: [path='.']
    read: [path, limit]
    listen: []
    end: []
    save: []
    close: []
SessionSpec:
  constructor: [workspace, folder, cleanup=..., readable=(), hidden=(), network=False, installing=False, saved=None, requirements=(),
    image=None, workdir=None, limits=...]
  dataclass: true
  attributes: [workspace, folder, cleanup, readable, hidden, network, installing, saved, requirements, image, workdir,
    limits]
Task:
  fields: [id='task', title=None, prompt, kind=None, mode='agent', tier=None, tags=(), capability=None, workspace=(),
    protected=(), checks=(), solution=(), solve=None, answer=None, wrong=(), leave_alone=False, verify, target_tests=None,
    expected_tests=None, limits=..., setup=(), git=False, requires=(), requirements=(), network=False, image=None, workdir=None,
    after=None, lesson=None, 'metadata={}']
  attributes: [has_reference]
  methods:
    local_paths: []
TrialError:
  constructor: [reason, message, '*', temporary=False]
Usage:
  fields: [input=None, cache_read=None, cache_write=None, output=None, cost=None]
  attributes: [tokens]
  methods:
    __add__: [other]
Verifier:
  methods:
    verify: [context]
VerifyContext:
  constructor: [task, work, files, original, seconds, open, judge=None, open_image=None, checks=...]
  dataclass: true
  attributes: [task, work, files, original, seconds, open, judge, open_image, checks, output, workspace]
Workspace:
  constructor: [start, open_session, interrupt=...]
  attributes: [start, session, root, used, path]
  methods:
    __fspath__: []
    read: [path]
    read_bytes: [path]
    write: [path, content]
    delete: [path]
    exists: [path]
    files: [path='.']
    apply: [changes]
    run: [command, '*', seconds=60, stdin=b'', env=None, max_output=1000000, on_output=None, until=...]
    relative: [path]
    close: []
