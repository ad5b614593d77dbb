/** The recipe for another number of servings, with amounts rounded to two decimals. */
export function scale(recipe, servings) {
  const ingredients = recipe.ingredients.map((ingredient) => ({
    ...ingredient,
    amount: Math.round((100 * ingredient.amount * servings) / recipe.servings) / 100,
  }));
  return { ...recipe, servings, ingredients };
}
