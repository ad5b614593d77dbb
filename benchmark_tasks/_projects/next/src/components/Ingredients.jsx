"use client";

import { useState } from "react";
import { scale } from "../lib/scale.js";

export function Ingredients({ recipe }) {
  const [servings, setServings] = useState(recipe.servings);
  return (
    <section>
      <input aria-label="Servings" type="number" min={1} value={servings} onChange={(event) => setServings(+event.target.value)} />
      <ul>
        {scale(recipe, servings).ingredients.map(({ name, amount, unit }) => (
          <li key={name}>
            {amount} {unit} {name}
          </li>
        ))}
      </ul>
    </section>
  );
}
