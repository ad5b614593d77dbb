import assert from "node:assert/strict";
import { test } from "node:test";
import { createTask, sortTasks } from "../src/index.js";

const VALUES = {
  title: ["pear", "Fig", null, "apple", "fig", "Pear"],
  priority: ["high", "medium", null, "low", "medium", "high"],
  due: ["2033-01-02", "2032-12-31", null, "2031-07-07", "2032-12-31", "2033-01-02"],
};

test("every field sorts alike", () => {
  for (const [field, values] of Object.entries(VALUES)) {
    const tasks = values.map((value, at) => ({ ...createTask(at + 1, "Job"), [field]: value }));
    const ids = (options) => sortTasks(tasks, field, options).map((task) => task.id);
    assert.deepEqual(ids(), [4, 2, 5, 1, 6, 3]);
    assert.deepEqual(ids({ descending: true }), [1, 6, 2, 5, 4, 3]);
  }
});
