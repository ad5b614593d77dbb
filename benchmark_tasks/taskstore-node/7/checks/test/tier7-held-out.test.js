import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore, fromJson, toJson } from "../src/index.js";

test("a larger store survives a round trip", () => {
  const store = new TaskStore();
  for (let n = 1; n < 20; n++) store.add(`Job ${n}`, { due: `20${30 + n}-01-01`, priority: "low" });
  store.toggle(11);
  store.remove(19);
  const saved = JSON.parse(toJson(store));
  assert.deepEqual([saved.nextId, saved.tasks.length], [20, 18]);
  const loaded = fromJson(JSON.stringify(saved, null, 1));
  assert.deepEqual(loaded.list().filter((task) => task.done).map((task) => task.id), [11]);
  assert.equal(loaded.add("Job").id, 20);
  for (const change of [{ nextId: 18 }, { tasks: [...saved.tasks, ...saved.tasks] }]) {
    assert.throws(() => fromJson(JSON.stringify({ ...saved, ...change })), RangeError);
  }
});
