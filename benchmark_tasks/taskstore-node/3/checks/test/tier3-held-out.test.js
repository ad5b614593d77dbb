import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore } from "../src/index.js";

test("each task is toggled on its own", () => {
  const store = new TaskStore();
  for (let n = 1; n < 10; n++) {
    store.add(`Job ${n}`);
    for (let times = 0; times < n; times++) store.toggle(n);
  }
  assert.deepEqual(store.list().filter((task) => task.done).map((task) => task.id), [1, 3, 5, 7, 9]);
});
