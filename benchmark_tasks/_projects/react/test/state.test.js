import assert from "node:assert/strict";
import test from "node:test";
import { emptyBoard, reducer } from "../src/state/reducer.js";
import { cardsIn } from "../src/state/selectors.js";

const boardOf = (...titles) => titles.reduce((board, title) => reducer(board, { type: "added", title }), emptyBoard);

test("a new card starts in the backlog", () => {
  assert.deepEqual(boardOf(" Plan ").cards, [{ id: 1, title: "Plan", lane: "backlog", due: null }]);
});

test("a full lane takes no more cards", () => {
  const board = [1, 2, 3].reduce((next, id) => reducer(next, { type: "moved", id, lane: "review" }), boardOf("a", "b", "c"));
  assert.equal(cardsIn(board, "review").length, 2);
});

test("search ignores case", () => {
  assert.equal(cardsIn(boardOf("Fix login", "Write docs"), "backlog", "FIX").length, 1);
});
