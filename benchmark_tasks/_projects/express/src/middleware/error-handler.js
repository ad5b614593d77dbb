import { InvalidInput, NotFound, OutOfStock } from "../errors.js";

const STATUSES = [
  [InvalidInput, 422],
  [NotFound, 404],
  [OutOfStock, 409],
];

// Express recognises an error handler by its four parameters.
export function errorHandler(error, req, res, next) {
  const status = STATUSES.find(([type]) => error instanceof type)?.[1] ?? error.status ?? 500;
  res.status(status).json({ error: status === 500 ? "Internal error" : error.message });
}
