import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore } from "../src/index.js";

test("a long mix of adding and removing", () => {
  const [store, kept] = [new TaskStore(), new Map()];
  for (let n = 1; n < 40; n++) {
    kept.set(n, `Job ${n}`);
    assert.equal(store.add(kept.get(n)).id, n);
    if (n % 3) continue;
    const gone = n - (n % 2);
    assert.equal(store.remove(gone).title, kept.get(gone));
    assert.throws(() => store.get(gone), RangeError);
    kept.delete(gone);
  }
  assert.deepEqual(store.list().map((task) => [task.id, task.title]), [...kept]);
});
