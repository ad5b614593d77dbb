import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore, createTask } from "../src/index.js";

test("priority is medium unless given", () => {
  assert.equal(createTask(1, "Sweep").priority, "medium");
  assert.equal(createTask(1, "Sweep", { priority: "low" }).priority, "low");
  assert.equal(new TaskStore().add("Sweep").priority, "medium");
  assert.equal(
    new TaskStore().add("Sweep", { priority: "high" }).priority,
    "high",
  );
});

test("setPriority changes nothing else", () => {
  const store = new TaskStore();
  store.add("Sweep", { due: "2030-02-01" });
  const expected = { ...store.toggle(1), priority: "high" };
  const changed = store.setPriority(1, "high");
  assert.deepEqual(changed, expected);
  changed.title = "changed";
  assert.deepEqual(store.get(1), expected);
  assert.throws(() => store.setPriority(2, "high"), RangeError);
});

test("list filters by priority", () => {
  const store = new TaskStore();
  const added = ["high", "low", "high"].map((priority) =>
    store.add("Sweep", { priority }),
  );
  assert.deepEqual(store.list({ priority: "high" }), [added[0], added[2]]);
  assert.deepEqual(store.list({ priority: "medium" }), []);
  assert.deepEqual(store.list(), added);
});

test("an unknown priority is refused everywhere", () => {
  const store = new TaskStore();
  const added = store.add("Sweep");
  for (const priority of ["urgent", "HIGH", ""]) {
    assert.throws(() => createTask(1, "Dust", { priority }), RangeError);
    assert.throws(() => store.add("Dust", { priority }), RangeError);
    assert.throws(() => store.setPriority(1, priority), RangeError);
    assert.throws(() => store.list({ priority }), RangeError);
  }
  assert.deepEqual(store.list(), [added]);
});
