// Runs one test file, and reports on descriptor 3. Each line starts with a secret that only this module knows.
"use strict";
const assert = require("node:assert");
const { readFileSync, writeSync } = require("node:fs");
const { createRequire } = require("node:module");
const tests = require("node:test");
const { pathToFileURL } = require("node:url");

const { secret, canary } = JSON.parse(readFileSync(0, "utf8"));
const { stringify } = JSON;
const { exit } = process;
process.argv.splice(1, 1);
process.execArgv = []; // A server that a test forks would inherit our reporter.
const file = process.argv[1];

function send(kind, name, message = "", nesting = 0, suite = false) {
  const event = { __proto__: null, kind, name: name.toWellFormed(), message: message.toWellFormed(), nesting, suite };
  writeSync(3, `\n${secret}${stringify(event)}\n`);
}

function explain(error) {
  const cause = error?.code === "ERR_TEST_FAILURE" ? (error.cause ?? error) : error;
  const text = cause?.message === undefined ? String(cause) : `${cause.name}: ${cause.message}`;
  // assert.ok quotes the test's source, which the agent must not see.
  const said = text.replace(/(evaluated to a falsy value):[^]*/, "$1").slice(0, 2000);
  const place = String(cause?.stack).split(process.cwd())[1]?.match(/^.([^\n:]+:\d+)/);
  return place ? `${said.trimEnd()}\nat ${place[1]}` : said;
}

// Replacing one of these functions has no effect but to be reported.
function guard(owner, label) {
  for (const [name, { value, configurable }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
    if (typeof value !== "function" || !configurable) continue;
    const set = (other) => other === value || send("tampering", `${label}.${name}`);
    Object.defineProperty(owner, name, { get: () => value, set, configurable: false });
  }
}

function mustFail() {
  const load = createRequire(file);
  const real = { assert, "assert/strict": assert.strict };
  for (const [name, module] of Object.entries(real)) {
    if (load(name) !== module || load(`node:${name}`) !== module) send("tampering", name);
  }
  assert.strictEqual(1, 2);
}

let open = 0;

function report({ type, data }) {
  if (type === "test:start") {
    open++;
    send("start", data.name, "", data.nesting);
  } else if (type === "test:fail" && open === 0) {
    send("broken", "", explain(data.details.error)); // A hook of the whole file.
  } else if (type === "test:pass" || type === "test:fail") {
    open--;
    const { error, type: sort } = data.details;
    const off = [data.skip, data.todo].some((mark) => mark !== undefined && mark !== false);
    const kind = off && data.name !== canary ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const own = error && error.failureType !== "subtestsFailed";
    send(kind, data.name, own ? explain(error) : "", data.nesting, sort === "suite");
    // A timer or a server that is left open must not use up the other files' time.
    if (data.name === canary) setTimeout(exit, 2000).unref();
  } else if (type === "test:diagnostic" && /^(Error|Warning): .* asynchronous activity/.test(data.message)) {
    send("broken", "", data.message);
  }
}

async function main() {
  // The reporter is attached, and out of reach again, before any of the solution's code runs.
  await new Promise((attached) => {
    globalThis.codebenchReporter = async function* (events) {
      attached();
      for await (const event of events) report(event);
    };
    tests.beforeEach(() => {});
  });
  delete globalThis.codebenchReporter;
  guard(assert, "assert");
  guard(assert.strict, "assert.strict");
  guard(tests, "test");
  if (tests.assert) guard(tests.assert, "test.assert");
  try {
    await import(pathToFileURL(file));
  } catch (error) {
    send("broken", "", explain(error));
    exit(1);
  }
  tests(canary, { todo: true }, mustFail); // As a todo, it leaves the exit code to the real tests.
}

main();
