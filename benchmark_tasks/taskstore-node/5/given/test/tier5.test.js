import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { TaskStore, createTask } from "../src/index.js";

const source = (file) =>
  readFileSync(new URL(`../src/${file}`, import.meta.url), "utf8");
const code = (file) => source(file).replace(/\/\*[^]*?\*\/|\/\/.*/g, "");
const defines = (file, value) =>
  source(file).includes(Function.prototype.toString.call(value));

test("task rules live in the task module", async () => {
  const task = await import("../src/task.js");
  assert.equal(task.createTask, createTask);
  assert.ok(
    defines("task.js", task.createTask) &&
      defines("task.js", task.checkPriority),
  );
  assert.deepEqual(task.PRIORITIES, ["low", "medium", "high"]);
});

test("checkPriority returns or refuses", async () => {
  const { checkPriority } = await import("../src/task.js");
  assert.equal(checkPriority("low"), "low");
  assert.throws(() => checkPriority("urgent"), RangeError);
});

test("the store lives in the store module", async () => {
  assert.equal((await import("../src/store.js")).TaskStore, TaskStore);
  for (const method of [
    "add",
    "get",
    "remove",
    "list",
    "toggle",
    "setPriority",
  ]) {
    assert.ok(defines("store.js", new TaskStore()[method]), method);
  }
});

test("the store has no copy of the task rules", () => {
  assert.doesNotMatch(
    code("store.js"),
    /\b(function|const|let|var)\s+(createTask|checkPriority)\b/,
  );
});

test("the index only exports", () => {
  assert.doesNotMatch(code("index.js"), /\b(function|class)\b|=>/);
});
