# From run.json, for the shipped suites and samples/hashed.
tasks:
  smoke/ask: 30ae44fb28376463
  smoke/plan: e390f51c1a6446ba
  smoke/fix: aba001b1e20d5245
  microcrm/build: 5a9009d9407f8b64
  microcrm/bulk: 75135c025a3b9c42
  microcrm/idempotency: 3d482dad245758d9
  microcrm/query: 0ec83c46e58c3684
  microcrm/stats: 115a82d489615070
  own/least: da7808da289731b8
  own/defaults-spelled-out: a3b835e91a536e6d
  own/no-targets: 50f174840670af2e
  own/ask: c71f8ac6a1e2b893
  own/image-name: c5b0e67dc3b73b35
  own/image-built: e27223ca4e259721
  own/link: 025b7f2b50ed99bf
  own/lesson-a: 7b824d73b96947c9
  own/lesson-b: f9f2d79f76707172
  own/part-of-folder: a1849ae1e3182902
  own/one-file: 48c9885aafa2934f
  own/zip: cb7d5ccc80609df7
  own/tar: e62862e0c75dc774
  own/files: 9123316a432d605a
  own/patch: b5e2a59a2869bc98
  own/diff: 293bb648a4ed4a2d
  own/git: 821e0476e154d0a1
  own/pypi: fc1e58e9b0b5f834
  own/npm: 75f899c0e5e46f1c
  own/folder: 88dcb985fd3c2eb4
  own/every-key: dcfa1ed34e13df18
  humaneval/Sample/0: 76f0807f2a4b1326
  mitii/greet: d66bad0ba613fd2f
  harbor/hello: df19040273f91d94
agents:
  reference: 34cfb3afb6ce62f7
  noop: e08e172f73401d26
  echo: 226b74bf5d028da8
  mine:act: aa5477800ecf4832
  replay:answers.jsonl: 77d3d44d78ca415c
  command:sh -c {prompt}: 8428fb533d5d3f83
  openai@scripted: 62142b391268a0a2
  anthropic@scripted: 89984d457fa93915
  ollama@scripted: ccd64efb299a2ad8
  claude-code@scripted: a62beb40fd5a85de
  codex@scripted: 1d25b436b97b5c8b
  opencode@scripted: c1928f681d993bee
  aider@scripted: 077744530d7e4334
  mini-swe-agent@scripted: 8687181a6441f8de
  program: 4b433cf9af19db65
  local-loop@scripted: 6b636d237e324029
  tuned-preset@scripted: 393f99d8c9ee0d36
agents with options:
  openai@one: a8f67efc43abdc57
  codex@one: 7bffcecca3fd0cd3
  openai@two: 00f9828996f92051
  codex@two: aac896ea7d31b10c
