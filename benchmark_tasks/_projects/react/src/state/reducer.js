import { LANES } from "./lanes.js";

export const emptyBoard = { nextId: 1, cards: [] };

function hasRoom(board, laneId) {
  const lane = LANES.find(({ id }) => id === laneId);
  return lane !== undefined && board.cards.filter((card) => card.lane === laneId).length < lane.limit;
}

export function reducer(board, action) {
  switch (action.type) {
    case "added": {
      const title = action.title.trim();
      if (!title) return board;
      const card = { id: board.nextId, title, lane: LANES[0].id, due: action.due ?? null };
      return { ...board, nextId: board.nextId + 1, cards: [...board.cards, card] };
    }
    case "moved":
      if (!hasRoom(board, action.lane)) return board;
      return {
        ...board,
        cards: board.cards.map((card) => (card.id === action.id ? { ...card, lane: action.lane } : card)),
      };
    case "removed":
      return { ...board, cards: board.cards.filter((card) => card.id !== action.id) };
    default:
      throw new Error(`Unknown action ${action.type}`);
  }
}
