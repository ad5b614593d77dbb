import { slugify } from "./slug.js";

const item = (name, amount, unit) => ({ name, amount, unit });

const RECIPES = [
  { title: "Lentil Soup", minutes: 40, servings: 4, tags: ["vegan"], ingredients: [item("lentils", 250, "g"), item("stock", 1, "l")] },
  { title: "Flatbread", minutes: 20, servings: 6, tags: ["vegan", "bread"], ingredients: [item("flour", 300, "g"), item("water", 180, "ml")] },
  { title: "Mac & Cheese", minutes: 25, servings: 2, tags: ["pasta"], ingredients: [item("macaroni", 200, "g"), item("cheddar", 125, "g")] },
  { title: "3-Egg Omelette", minutes: 10, servings: 1, tags: [], ingredients: [item("eggs", 3, "whole"), item("butter", 10, "g")] },
].map((recipe) => ({ slug: slugify(recipe.title), ...recipe }));

export function allRecipes() {
  return [...RECIPES];
}

export function findRecipe(slug) {
  return RECIPES.find((recipe) => recipe.slug === slug) ?? null;
}
