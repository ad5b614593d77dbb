// What makes a valid task.

export const PRIORITIES = ["low", "medium", "high"];

export function checkPriority(priority) {
  if (!PRIORITIES.includes(priority)) throw new RangeError(`unknown priority: ${priority}`);
  return priority;
}

export function createTask(id, title, { due = null, priority = "medium" } = {}) {
  if (typeof title !== "string" || title.trim() === "") throw new RangeError("a task needs a title");
  return { id, title: title.trim(), due, done: false, priority: checkPriority(priority) };
}
