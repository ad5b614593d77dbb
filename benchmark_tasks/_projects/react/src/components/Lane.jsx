import { Card } from "./Card.jsx";

export function Lane({ lane, cards, dispatch }) {
  return (
    <section>
      <h2>{lane.title}</h2>
      {cards.map((card) => (
        <Card key={card.id} card={card} dispatch={dispatch} />
      ))}
    </section>
  );
}
