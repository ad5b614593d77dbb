import { RecipeList } from "../../components/RecipeList.jsx";
import { allRecipes } from "../../lib/recipes.js";

export default function Home() {
  return <RecipeList recipes={allRecipes()} />;
}
