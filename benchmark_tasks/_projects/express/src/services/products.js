import { InvalidInput, NotFound } from "../errors.js";

export function checkQuantity(quantity) {
  if (!Number.isInteger(quantity) || quantity < 1) {
    throw new InvalidInput("quantity must be a positive integer");
  }
}

export function createProducts(seed) {
  const bySku = new Map(seed.map((product) => [product.sku, { ...product }]));

  function get(sku) {
    const product = bySku.get(sku);
    if (!product) throw new NotFound(`No product ${sku}`);
    return product;
  }

  function restock(sku, quantity) {
    checkQuantity(quantity);
    const product = get(sku);
    product.stock += quantity;
    return product;
  }

  return { get, restock, list: () => [...bySku.values()] };
}
