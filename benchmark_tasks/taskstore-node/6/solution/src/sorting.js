// Putting tasks in order.
import { PRIORITIES } from "./task.js";

const RANKS = new Map([
  ["title", (title) => title.toLowerCase()],
  ["priority", (priority) => PRIORITIES.indexOf(priority)],
  ["due", (due) => due],
]);

const compare = (a, b) => Number(a > b) - Number(a < b);

export function sortTasks(tasks, field, { descending = false } = {}) {
  const rank = RANKS.get(field);
  if (!rank) throw new RangeError(`cannot sort by ${field}`);
  const isMissing = (task) => task[field] === null || task[field] === undefined;
  const present = tasks.filter((task) => !isMissing(task));
  present.sort((a, b) => (descending ? -1 : 1) * compare(rank(a[field]), rank(b[field])));
  return [...present, ...tasks.filter(isMissing)];
}
