import { LANES } from "../state/lanes.js";
import { cardsIn } from "../state/selectors.js";
import { Lane } from "./Lane.jsx";

export function Board({ board, query, dispatch }) {
  return (
    <div style={{ display: "flex", gap: 24 }}>
      {LANES.map((lane) => (
        <Lane key={lane.id} lane={lane} cards={cardsIn(board, lane.id, query)} dispatch={dispatch} />
      ))}
    </div>
  );
}
