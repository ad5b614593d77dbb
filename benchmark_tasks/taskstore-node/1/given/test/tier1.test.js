import assert from "node:assert/strict";
import { test } from "node:test";
import { createTask } from "../src/index.js";

test("a new task is not done", () => {
  const { id, title, due, done } = createTask(7, "Water the plants");
  assert.deepEqual(
    [id, title, due, done],
    [7, "Water the plants", null, false],
  );
});

test("a task may have a due date", () => {
  assert.equal(
    createTask(1, "Pay the rent", { due: "2030-02-01" }).due,
    "2030-02-01",
  );
});

test("the title is trimmed", () => {
  assert.equal(createTask(1, " \tBuy  milk\n").title, "Buy  milk");
});

test("a title must be text that is not blank", () => {
  for (const title of ["", "  \n", null, 42])
    assert.throws(() => createTask(1, title), RangeError);
});
