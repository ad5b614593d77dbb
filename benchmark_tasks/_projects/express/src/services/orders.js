import { InvalidInput, NotFound, OutOfStock } from "../errors.js";
import { percentOf } from "../lib/money.js";
import { checkQuantity } from "./products.js";

const BULK = { from: 5000, percent: 8 };
const SHIPPING = { cents: 595, freeFrom: 4800 };

function totalFor(subtotal) {
  const goods = subtotal >= BULK.from ? subtotal - percentOf(subtotal, BULK.percent) : subtotal;
  return goods >= SHIPPING.freeFrom ? goods : goods + SHIPPING.cents;
}

export function createOrders(products) {
  const orders = [];

  function place(lines) {
    if (!Array.isArray(lines) || lines.length === 0) throw new InvalidInput("an order needs lines");
    const wanted = new Map();
    for (const { sku, quantity } of lines) {
      checkQuantity(quantity);
      wanted.set(sku, (wanted.get(sku) ?? 0) + quantity);
    }
    for (const [sku, quantity] of wanted) {
      if (products.get(sku).stock < quantity) throw new OutOfStock(`Not enough ${sku}`);
    }
    let subtotal = 0;
    for (const [sku, quantity] of wanted) {
      products.get(sku).stock -= quantity;
      subtotal += products.get(sku).price * quantity;
    }
    const order = { id: orders.length + 1, status: "placed", lines, total: totalFor(subtotal) };
    orders.push(order);
    return order;
  }

  function get(id) {
    const order = orders.find((candidate) => candidate.id === id);
    if (!order) throw new NotFound(`No order ${id}`);
    return order;
  }

  return { place, get, list: () => [...orders] };
}
