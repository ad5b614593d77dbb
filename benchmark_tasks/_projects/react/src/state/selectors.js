export function cardsIn(board, laneId, query = "") {
  const needle = query.trim().toLowerCase();
  return board.cards.filter((card) => card.lane === laneId && card.title.toLowerCase().includes(needle));
}

export function percentDone(board) {
  if (board.cards.length === 0) return 0;
  return Math.round((100 * cardsIn(board, "done").length) / board.cards.length);
}
