// A small in-memory store of to-do tasks.

export function createTask(id, title, { due = null } = {}) {
  if (typeof title !== "string" || title.trim() === "") throw new RangeError("a task needs a title");
  return { id, title: title.trim(), due, done: false };
}
