import assert from "node:assert/strict";
import test from "node:test";
import { quote } from "../src/lib/pricing.js";
import { isBookable, overlaps } from "../src/lib/slots.js";

test("a slot lies within opening hours", () => {
  assert.equal(isBookable({ start: 480, end: 540 }), true);
  assert.equal(isBookable({ start: 420, end: 540 }), false);
});

test("slots that share time overlap", () => {
  assert.equal(overlaps({ start: 540, end: 600 }, { start: 570, end: 630 }), true);
});

test("daytime is charged by the minute", () => {
  assert.equal(quote(1200, { start: 540, end: 585 }), 900);
});
