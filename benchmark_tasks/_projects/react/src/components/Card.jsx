import { LANES } from "../state/lanes.js";
import { DueBadge } from "./DueBadge.jsx";

export function Card({ card, dispatch }) {
  const move = (event) => dispatch({ type: "moved", id: card.id, lane: event.target.value });
  return (
    <article>
      <h3>{card.title}</h3>
      {card.due && <DueBadge due={card.due} />}
      <select aria-label="Lane" value={card.lane} onChange={move}>
        {LANES.map((lane) => (
          <option key={lane.id} value={lane.id}>
            {lane.title}
          </option>
        ))}
      </select>
      <button onClick={() => dispatch({ type: "removed", id: card.id })}>Remove</button>
    </article>
  );
}
