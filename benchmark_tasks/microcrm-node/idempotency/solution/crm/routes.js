// Every route of the service.
import * as contacts from "./contacts.js";
import * as deals from "./deals.js";
import { idempotent } from "./idempotency.js";
import * as search from "./search.js";

export const routes = { ...contacts.routes, ...deals.routes, ...search.routes };
for (const pattern of ["POST /contacts", "POST /contacts/{id}/deals"]) {
  routes[pattern] = idempotent(routes[pattern]);
}
