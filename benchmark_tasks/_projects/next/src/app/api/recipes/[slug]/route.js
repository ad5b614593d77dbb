import { findRecipe } from "../../../../lib/recipes.js";

export async function GET(request, { params }) {
  const recipe = findRecipe((await params).slug);
  if (!recipe) return Response.json({ error: "No such recipe" }, { status: 404 });
  return Response.json(recipe);
}
