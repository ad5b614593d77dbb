import { emptyBoard } from "./reducer.js";

const SCHEMA = 3;
const KEY = `laneboard.cards.v${SCHEMA}`;

export function load(storage) {
  const saved = storage.getItem(KEY);
  return saved === null ? emptyBoard : JSON.parse(saved);
}

export function save(storage, board) {
  storage.setItem(KEY, JSON.stringify(board));
}
