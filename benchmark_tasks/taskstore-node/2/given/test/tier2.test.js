import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore, createTask } from "../src/index.js";

test("add numbers tasks from one", () => {
  const store = new TaskStore();
  assert.deepEqual(store.add(" Sweep "), createTask(1, "Sweep"));
  assert.deepEqual(
    store.add("Dust", { due: "2030-02-01" }),
    createTask(2, "Dust", { due: "2030-02-01" }),
  );
  assert.deepEqual(store.get(1), createTask(1, "Sweep"));
});

test("each store lists its own tasks in order", () => {
  const store = new TaskStore();
  const added = ["Sweep", "Dust", "Mop"].map((title) => store.add(title));
  assert.deepEqual(store.list(), added);
  const other = new TaskStore();
  assert.deepEqual(other.list(), []);
  assert.equal(other.add("Cook").id, 1);
});

test("remove returns the task and retires its id", () => {
  const store = new TaskStore();
  const [kept, gone] = [store.add("Sweep"), store.add("Dust")];
  assert.deepEqual(store.remove(2), gone);
  assert.deepEqual(store.list(), [kept]);
  assert.equal(store.add("Mop").id, 3);
});

test("an unknown id is refused", () => {
  const store = new TaskStore();
  store.add("Sweep");
  assert.throws(() => store.get(2), RangeError);
  assert.throws(() => store.remove(2), RangeError);
});

test("a refused title uses no id", () => {
  const store = new TaskStore();
  assert.throws(() => store.add(" "), RangeError);
  assert.equal(store.add("Sweep").id, 1);
});

test("changing a result does not change the store", () => {
  const store = new TaskStore();
  store.add("Sweep").title = "changed";
  store.get(1).title = "changed";
  store.list()[0].title = "changed";
  store.list().pop();
  assert.deepEqual(store.list(), [createTask(1, "Sweep")]);
});
