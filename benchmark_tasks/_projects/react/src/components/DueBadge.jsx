import { daysBetween, today } from "../lib/dates.js";

export function DueBadge({ due }) {
  const days = daysBetween(today(), due);
  return <small>{days < 0 ? "Overdue" : `Due in ${days} d`}</small>;
}
