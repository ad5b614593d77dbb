import { Router } from "express";
import { paginate } from "../lib/paginate.js";

export function productsRouter(products, guard) {
  const router = Router();
  router.get("/", (req, res) => res.json(paginate(products.list(), req.query)));
  router.get("/:sku", (req, res) => res.json(products.get(req.params.sku)));
  router.post("/:sku/deliveries", guard, (req, res) => {
    res.json(products.restock(req.params.sku, req.body?.quantity));
  });
  return router;
}
