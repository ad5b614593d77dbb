import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore } from "../src/index.js";

test("the filter follows changed priorities", () => {
  const [store, levels] = [new TaskStore(), ["low", "medium", "high"]];
  for (let n = 1; n < 13; n++) store.add(`Job ${n}`, { priority: levels[n % 3] });
  for (const n of [2, 3, 10]) store.setPriority(n, "high");
  const ids = levels.map((priority) => store.list({ priority }).map((task) => task.id));
  assert.deepEqual(ids, [[6, 9, 12], [1, 4, 7], [2, 3, 5, 8, 10, 11]]);
  assert.throws(() => store.setPriority(1, "lowest"), RangeError);
});
