// Every route of the service.
import * as contacts from "./contacts.js";
import * as deals from "./deals.js";
import * as search from "./search.js";

export const routes = { ...contacts.routes, ...deals.routes, ...search.routes };
