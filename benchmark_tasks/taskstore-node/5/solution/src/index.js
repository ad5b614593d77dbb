// A small in-memory store of to-do tasks.
export { TaskStore } from "./store.js";
export { createTask } from "./task.js";
