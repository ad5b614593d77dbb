export const seedProducts = [
  { sku: "BOLT-M6", name: "M6 bolt", price: 35, stock: 400 },
  { sku: "HINGE-40", name: "40 mm hinge", price: 420, stock: 12 },
  { sku: "CLAMP-S", name: "Small clamp", price: 1150, stock: 3 },
];
