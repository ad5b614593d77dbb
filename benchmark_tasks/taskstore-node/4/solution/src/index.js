// A small in-memory store of to-do tasks.

export const PRIORITIES = ["low", "medium", "high"];

export function checkPriority(priority) {
  if (!PRIORITIES.includes(priority)) throw new RangeError(`unknown priority: ${priority}`);
  return priority;
}

export function createTask(id, title, { due = null, priority = "medium" } = {}) {
  if (typeof title !== "string" || title.trim() === "") throw new RangeError("a task needs a title");
  return { id, title: title.trim(), due, done: false, priority: checkPriority(priority) };
}

export class TaskStore {
  #tasks = new Map();
  nextId = 1;

  add(title, options) {
    const task = createTask(this.nextId, title, options);
    this.#tasks.set(task.id, task);
    this.nextId += 1;
    return { ...task };
  }

  get(id) {
    return { ...this.#find(id) };
  }

  remove(id) {
    const task = this.#find(id);
    this.#tasks.delete(id);
    return task;
  }

  toggle(id) {
    const task = this.#find(id);
    task.done = !task.done;
    return { ...task };
  }

  setPriority(id, priority) {
    this.#find(id).priority = checkPriority(priority);
    return this.get(id);
  }

  list({ priority } = {}) {
    const tasks = [...this.#tasks.values()].map((task) => ({ ...task }));
    if (priority === undefined) return tasks;
    checkPriority(priority);
    return tasks.filter((task) => task.priority === priority);
  }

  #find(id) {
    if (!this.#tasks.has(id)) throw new RangeError(`no task ${id}`);
    return this.#tasks.get(id);
  }
}
