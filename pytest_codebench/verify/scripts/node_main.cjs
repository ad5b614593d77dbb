// Runs each test file in a process of its own, and prints all their reports when the last has ended.
// `node --test` would not do: it takes results from the same stdout that the solution prints to.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const { files, script, secret, canary, seconds } = JSON.parse(fs.readFileSync(0, "utf8"));
const deadline = Date.now() + seconds * 1000;
const reporter = "--test-reporter=data:text/javascript,export default globalThis.codebenchReporter";

function run(file) {
  const entry = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "node-")), "run.cjs");
  fs.writeFileSync(entry, script);
  const child = spawnSync(process.execPath, [reporter, entry, path.resolve(file)], {
    input: JSON.stringify({ secret, canary }),
    stdio: ["pipe", 2, 2, "pipe"],
    timeout: Math.max(1, Math.round(deadline - Date.now())),
    killSignal: "SIGKILL",
    maxBuffer: 16 << 20,
  });
  const lines = String(child.output?.[3] ?? "").split("\n");
  const events = lines.filter((line) => line.startsWith(secret)).map((line) => line.slice(secret.length));
  return { file, events, late: child.error?.code === "ETIMEDOUT", status: String(child.status ?? child.signal) };
}

process.stdout.write(`\n${secret}${JSON.stringify(files.map(run))}\n`);
