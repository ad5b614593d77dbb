// A small in-memory store of to-do tasks.

export function createTask(id, title, { due = null } = {}) {
  if (typeof title !== "string" || title.trim() === "") throw new RangeError("a task needs a title");
  return { id, title: title.trim(), due, done: false };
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

  list() {
    return [...this.#tasks.values()].map((task) => ({ ...task }));
  }

  #find(id) {
    if (!this.#tasks.has(id)) throw new RangeError(`no task ${id}`);
    return this.#tasks.get(id);
  }
}
