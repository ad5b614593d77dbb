import { Router } from "express";
import { paginate } from "../lib/paginate.js";

export function ordersRouter(orders) {
  const router = Router();
  router.get("/", (req, res) => res.json(paginate(orders.list(), req.query)));
  router.get("/:id", (req, res) => res.json(orders.get(Number(req.params.id))));
  router.post("/", (req, res) => res.status(201).json(orders.place(req.body?.lines)));
  return router;
}
