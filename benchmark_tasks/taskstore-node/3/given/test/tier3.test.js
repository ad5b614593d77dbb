import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore } from "../src/index.js";

test("toggle finishes only that task", () => {
  const store = new TaskStore();
  store.add("Sweep");
  store.add("Dust");
  store.toggle(2);
  assert.throws(() => store.toggle(3), RangeError);
  assert.deepEqual([store.get(1).done, store.get(2).done], [false, true]);
});

test("toggle again reopens the task", () => {
  const store = new TaskStore();
  store.add("Sweep");
  assert.deepEqual(
    [store.toggle(1).done, store.toggle(1).done, store.toggle(1).done],
    [true, false, true],
  );
});

test("toggle returns a copy", () => {
  const store = new TaskStore();
  const added = store.add("Sweep");
  store.toggle(1).title = "changed";
  assert.deepEqual(store.get(1), { ...added, done: true });
});
