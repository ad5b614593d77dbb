const EVENING = { from: 18 * 60, factor: 1.5 };

/** @param {number} hourlyRate @param {import("./slots.js").Slot} slot */
export function quote(hourlyRate, { start, end }) {
  const evening = Math.max(end - Math.max(start, EVENING.from), 0);
  const daytime = end - start - evening;
  return Math.round((hourlyRate * (daytime + evening * EVENING.factor)) / 60);
}
