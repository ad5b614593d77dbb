export function percentOf(cents, percent) {
  return Math.round((cents * percent) / 100);
}
