/** @typedef {{ start: number, end: number }} Slot From `start` up to, but not including, `end`. */

export const OPENS = 8 * 60;
export const CLOSES = 21 * 60;
const STEP = 15;

/** @param {Slot} slot */
export function isBookable({ start, end }) {
  return start >= OPENS && end <= CLOSES && start < end && start % STEP === 0 && end % STEP === 0;
}

/** @param {Slot} a @param {Slot} b */
export function overlaps(a, b) {
  return a.start < b.end && b.start < a.end;
}
