import assert from "node:assert/strict";
import { test } from "node:test";
import { createTask, sortTasks } from "../src/index.js";

const tasksWith = (field, values) =>
  values.map((value, index) => ({
    ...createTask(index + 1, "Sweep"),
    [field]: value,
  }));
const ids = (tasks) => tasks.map((task) => task.id);
const descending = { descending: true };

test("titles sort ignoring case", () => {
  const tasks = tasksWith("title", ["mop", "Sweep", "dust"]);
  assert.deepEqual(ids(sortTasks(tasks, "title")), [3, 1, 2]);
  assert.deepEqual(ids(sortTasks(tasks, "title", descending)), [2, 1, 3]);
});

test("priorities sort from low to high", () => {
  assert.deepEqual(
    ids(
      sortTasks(tasksWith("priority", ["high", "low", "medium"]), "priority"),
    ),
    [2, 3, 1],
  );
});

test("ties keep their order in both directions", () => {
  const tasks = tasksWith("priority", ["low", "high", "low", "high"]).reverse();
  assert.deepEqual(ids(sortTasks(tasks, "priority")), [3, 1, 4, 2]);
  assert.deepEqual(ids(sortTasks(tasks, "priority", descending)), [4, 2, 3, 1]);
});

test("missing values come last in both directions", () => {
  const tasks = tasksWith("due", [
    null,
    "2030-11-01",
    null,
    "2030-02-01",
    null,
  ]);
  delete tasks[2].due;
  assert.deepEqual(ids(sortTasks(tasks, "due")), [4, 2, 1, 3, 5]);
  assert.deepEqual(ids(sortTasks(tasks, "due", descending)), [2, 4, 1, 3, 5]);
});

test("the given array is left alone", () => {
  const tasks = tasksWith("title", ["Mop", "Dust"]);
  assert.deepEqual(
    sortTasks(tasks, "title"),
    tasksWith("title", ["Mop", "Dust"]).reverse(),
  );
  assert.deepEqual(tasks, tasksWith("title", ["Mop", "Dust"]));
});

test("an unknown field is refused even with no tasks", () => {
  assert.deepEqual(sortTasks([], "due"), []);
  assert.throws(() => sortTasks([], "colour"), RangeError);
});

test("sorting has its own module", async () => {
  assert.equal((await import("../src/sorting.js")).sortTasks, sortTasks);
});
