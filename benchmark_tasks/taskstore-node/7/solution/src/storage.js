// Saving a store as JSON and loading it again.
import { TaskStore } from "./store.js";
import { createTask } from "./task.js";

export function toJson(store) {
  return JSON.stringify({ nextId: store.nextId, tasks: store.list() });
}

export function fromJson(text) {
  const data = parse(text);
  if (!Number.isInteger(data?.nextId) || !Array.isArray(data.tasks)) throw new RangeError("not a saved store");
  const tasks = data.tasks.map(loadTask);
  const ids = new Set(tasks.map((task) => task.id));
  if (ids.size < tasks.length || tasks.some((task) => task.id >= data.nextId)) {
    throw new RangeError("ids must be unique and below nextId");
  }
  return new TaskStore(tasks, data.nextId);
}

function parse(text) {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new RangeError("not JSON", { cause });
  }
}

function loadTask(entry) {
  const { id, title, due, done, priority } = entry ?? {};
  if (!Number.isInteger(id) || typeof done !== "boolean" || due === undefined || priority === undefined) {
    throw new RangeError("not a saved task");
  }
  return { ...createTask(id, title, { due, priority }), done };
}
