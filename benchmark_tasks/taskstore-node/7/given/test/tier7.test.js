import assert from "node:assert/strict";
import { test } from "node:test";
import { TaskStore, fromJson, toJson } from "../src/index.js";

const TASK = { id: 4, title: "Sweep", due: null, done: true, priority: "low" };
const saved = (tasks, nextId = 9) => JSON.stringify({ nextId, tasks });

test("the format is fixed", () => {
  assert.deepEqual(JSON.parse(toJson(new TaskStore())), {
    nextId: 1,
    tasks: [],
  });
  assert.deepEqual(JSON.parse(toJson(fromJson(saved([TASK])))), {
    nextId: 9,
    tasks: [TASK],
  });
});

test("a round trip keeps every field", () => {
  const store = new TaskStore();
  store.add('Say "café" \\ 東京', { due: "2030-02-01", priority: "high" });
  store.add("Dust");
  store.toggle(2);
  const loaded = fromJson(toJson(store));
  assert.deepEqual(loaded.list(), store.list());
  assert.equal(loaded.toggle(2).done, false);
});

test("a round trip does not bring back a removed id", () => {
  const store = new TaskStore();
  store.add("Sweep");
  store.remove(store.add("Dust").id);
  assert.equal(fromJson(toJson(store)).add("Mop").id, 3);
});

test("text of another shape is refused", () => {
  for (const text of [
    "",
    "{",
    "[]",
    "null",
    '{"tasks": []}',
    saved({}),
    saved([], "1"),
  ]) {
    assert.throws(() => fromJson(text), RangeError, text);
  }
});

test("an invalid task is refused", () => {
  const changes = [
    { id: "4" },
    { title: " " },
    { done: 1 },
    { priority: "urgent" },
  ];
  for (const task of [
    ...changes.map((change) => ({ ...TASK, ...change })),
    { id: 4, title: "Sweep" },
    null,
  ]) {
    assert.throws(
      () => fromJson(saved([task])),
      RangeError,
      JSON.stringify(task),
    );
  }
});

test("ids that clash are refused", () => {
  assert.throws(() => fromJson(saved([TASK, TASK])), RangeError);
  assert.throws(() => fromJson(saved([TASK], 4)), RangeError);
});

test("storage has its own module", async () => {
  const storage = await import("../src/storage.js");
  assert.deepEqual([storage.toJson, storage.fromJson], [toJson, fromJson]);
});
