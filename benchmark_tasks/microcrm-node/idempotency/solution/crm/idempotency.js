// Safe retries: a request that repeats an Idempotency-Key gets the first response again.
import { isDeepStrictEqual } from "node:util";
import { insert, select } from "./db.js";
import { transaction } from "./transaction.js";
import { ApiError } from "./web.js";

function replay(earlier, fingerprint) {
  if (!isDeepStrictEqual(JSON.parse(earlier.fingerprint), JSON.parse(fingerprint))) {
    throw new ApiError(422, "this Idempotency-Key was used for a different request");
  }
  return JSON.parse(earlier.response);
}

export function idempotent(route) {
  return (db, request) => {
    const key = request.headers["idempotency-key"];
    if (key === undefined) return route(db, request);
    const fingerprint = JSON.stringify([request.path, request.json()]);
    const [earlier] = select(db, "SELECT * FROM responses WHERE key = ?", [key]);
    if (earlier) return replay(earlier, fingerprint);
    // The new row and its key are stored together or not at all.
    return transaction(db, () => {
      const response = route(db, request);
      insert(db, "responses", { key, fingerprint, response: JSON.stringify(response) });
      return response;
    });
  };
}
