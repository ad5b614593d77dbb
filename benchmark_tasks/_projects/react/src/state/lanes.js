export const LANES = [
  { id: "backlog", title: "Backlog", limit: Infinity },
  { id: "doing", title: "Doing", limit: 3 },
  { id: "review", title: "In review", limit: 2 },
  { id: "done", title: "Done", limit: Infinity },
];
