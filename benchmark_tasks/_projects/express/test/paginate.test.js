import assert from "node:assert/strict";
import test from "node:test";
import { paginate } from "../src/lib/paginate.js";

test("pages count from 1", () => {
  assert.deepEqual(paginate([1, 2, 3, 4], { page: "2", size: "2" }), { items: [3, 4], page: 2, pages: 2 });
});

test("an empty list has one page", () => {
  assert.deepEqual(paginate([]), { items: [], page: 1, pages: 1 });
});
