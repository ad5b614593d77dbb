// A small in-memory store of to-do tasks.
export { sortTasks } from "./sorting.js";
export { fromJson, toJson } from "./storage.js";
export { TaskStore } from "./store.js";
export { createTask } from "./task.js";
