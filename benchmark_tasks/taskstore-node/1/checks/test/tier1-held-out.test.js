import assert from "node:assert/strict";
import { test } from "node:test";
import { createTask } from "../src/index.js";

test("any title and date are kept", () => {
  for (let n = 1; n < 60; n += 7) {
    const [text, date] = ["é x".repeat(n), `20${30 + n}-03-04`];
    const { id, title, due, done } = createTask(n, `\t ${text}  `, { due: date });
    assert.deepEqual([id, title, due, done], [n, text, date, false]);
  }
});

test("other bad titles are refused", () => {
  for (const title of ["\t", 1.5, ["Cook"], undefined]) assert.throws(() => createTask(3, title), RangeError);
});
