const DAY_MS = 86_400_000;

/** Dates are YYYY-MM-DD strings, in UTC. */
export function today() {
  return new Date().toISOString().slice(0, 10);
}

export function daysBetween(from, to) {
  return Math.round((Date.parse(to) - Date.parse(from)) / DAY_MS);
}
