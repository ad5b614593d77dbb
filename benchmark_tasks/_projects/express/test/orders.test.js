import assert from "node:assert/strict";
import test from "node:test";
import { OutOfStock } from "../src/errors.js";
import { seedProducts } from "../src/seed.js";
import { createOrders } from "../src/services/orders.js";
import { createProducts } from "../src/services/products.js";

function setUp() {
  const products = createProducts(seedProducts);
  return { products, orders: createOrders(products) };
}

test("an order takes stock and pays for shipping", () => {
  const { products, orders } = setUp();
  assert.equal(orders.place([{ sku: "HINGE-40", quantity: 2 }]).total, 1435);
  assert.equal(products.get("HINGE-40").stock, 10);
});

test("a refused order takes no stock", () => {
  const { products, orders } = setUp();
  const lines = [
    { sku: "BOLT-M6", quantity: 10 },
    { sku: "CLAMP-S", quantity: 4 },
  ];
  assert.throws(() => orders.place(lines), OutOfStock);
  assert.equal(products.get("BOLT-M6").stock, 400);
});
