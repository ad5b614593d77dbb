// The collection of tasks.
import { checkPriority, createTask } from "./task.js";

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
