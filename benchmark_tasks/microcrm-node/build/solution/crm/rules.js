// Validation. A rule is a pair: a test of a value, and the words for what passes it.
import { ApiError, NUMBER } from "./web.js";

export const TEXT = [(value) => typeof value === "string" && value.trim() !== "", "a string that is not blank"];
export const OPTIONAL_TEXT = [(value) => value === null || typeof value === "string", "a string or null"];
export const EMAIL = [(value) => typeof value === "string" && /^[^@\s]+@[^@\s]+$/.test(value), "an email address"];

export function oneOf(choices) {
  return [(value) => choices.includes(value), `one of ${choices.join(", ")}`];
}

export function integer(low, high) {
  return [(value) => Number.isInteger(value) && low <= value && value <= high, `an integer from ${low} to ${high}`];
}

export function check(name, value, [accepts, description]) {
  if (!accepts(value)) throw new ApiError(400, `${name} must be ${description}`);
  return value;
}

export function allFields(body, rules) {
  return Object.fromEntries(Object.entries(rules).map(([name, rule]) => [name, check(name, body[name], rule)]));
}

export function sentFields(body, rules) {
  return allFields(body, Object.fromEntries(Object.entries(rules).filter(([name]) => name in body)));
}

export function wholeNumber(name, text) {
  if (!text.match(`^${NUMBER}$`)) throw new ApiError(400, `${name} must be a whole number`);
  return Number(text);
}
