import { allRecipes } from "../../../lib/recipes.js";

export function GET(request) {
  const tag = new URL(request.url).searchParams.get("tag");
  const recipes = allRecipes().filter((recipe) => tag === null || recipe.tags.includes(tag));
  return Response.json(recipes.map(({ slug, title }) => ({ slug, title })));
}
