import { RecipeList } from "../../../../components/RecipeList.jsx";
import { allRecipes } from "../../../../lib/recipes.js";

export const metadata = { title: "Quick recipes" };

export default function Quick() {
  return <RecipeList recipes={allRecipes().filter((recipe) => recipe.minutes <= 20)} />;
}
