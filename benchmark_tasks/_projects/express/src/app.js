import express from "express";
import { requireApiKey } from "./middleware/api-key.js";
import { errorHandler } from "./middleware/error-handler.js";
import { rateLimit } from "./middleware/rate-limit.js";
import { ordersRouter } from "./routes/orders.js";
import { productsRouter } from "./routes/products.js";
import { seedProducts } from "./seed.js";
import { createOrders } from "./services/orders.js";
import { createProducts } from "./services/products.js";

export function createApp(config) {
  const products = createProducts(seedProducts);
  const orders = createOrders(products);
  const guard = requireApiKey(config.apiKey);

  const app = express();
  app.get("/healthz", (req, res) => res.json({ ok: true }));
  app.use(rateLimit(config.rateLimit));
  app.use(express.json());
  app.use("/v2/catalog", productsRouter(products, guard));
  app.use("/v2/orders", guard, ordersRouter(orders));
  app.use(errorHandler);
  return app;
}
