import { notFound } from "next/navigation";
import { Ingredients } from "../../../../components/Ingredients.jsx";
import { allRecipes, findRecipe } from "../../../../lib/recipes.js";

export function generateStaticParams() {
  return allRecipes().map(({ slug }) => ({ slug }));
}

export default async function Recipe({ params }) {
  const recipe = findRecipe((await params).slug) ?? notFound();
  return (
    <article>
      <h1>{recipe.title}</h1>
      <Ingredients recipe={recipe} />
    </article>
  );
}
