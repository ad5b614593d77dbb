import assert from "node:assert/strict";
import { test } from "node:test";
import {
  TaskStore,
  createTask,
  fromJson,
  mergeJson,
  toJson,
} from "../src/index.js";

function saved(titles) {
  const tasks = Object.entries(titles).map(([id, title]) =>
    createTask(Number(id), title),
  );
  return JSON.stringify({ nextId: tasks.at(-1).id + 1, tasks });
}

const contents = (store) =>
  store.list().map((task) => `${task.id} ${task.title}`);

test("adding after a merge loses nothing", () => {
  const store = new TaskStore();
  mergeJson(store, saved({ 5: "Cook" }));
  store.add("Sweep");
  assert.deepEqual(contents(store), ["5 Cook", "6 Sweep"]);
});

test("merging overlapping ids loses nothing", () => {
  const store = new TaskStore();
  store.add("Sweep");
  mergeJson(store, saved({ 1: "Cook", 2: "Bake", 7: "Shop" }));
  assert.deepEqual(contents(store), ["1 Sweep", "2 Cook", "3 Bake", "7 Shop"]);
});

test("a merge does not bring back a removed id", () => {
  const store = new TaskStore();
  store.remove(store.add("Sweep").id);
  mergeJson(store, saved({ 1: "Cook" }));
  assert.deepEqual(contents(store), ["2 Cook"]);
});

test("a merged store can be saved and loaded", () => {
  const [source, store] = [new TaskStore(), new TaskStore()];
  source.add("Cook", { due: "2030-02-01", priority: "high" });
  source.toggle(1);
  store.add("Sweep");
  mergeJson(store, toJson(source));
  const loaded = fromJson(toJson(store));
  assert.deepEqual(loaded.get(2), { ...source.get(1), id: 2 });
  assert.equal(loaded.add("Dust").id, 3);
});
