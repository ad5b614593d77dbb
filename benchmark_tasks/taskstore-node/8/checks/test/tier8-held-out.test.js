import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore, createTask, mergeJson } from "../src/index.js";

test("ids over several merges", () => {
  const store = new TaskStore();
  for (const ids of [[4, 2, 9], [9, 12, 11], [30]]) {
    mergeJson(store, JSON.stringify({ nextId: 40, tasks: ids.map((n) => createTask(n, `Job ${n}`)) }));
    store.remove(store.add("Brief").id);
  }
  assert.deepEqual(store.list().map((task) => task.id), [4, 5, 9, 11, 12, 13, 30]);
});
