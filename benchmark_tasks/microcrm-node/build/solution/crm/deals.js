// Deals, each of which belongs to a contact.
import { find, insert, select, update } from "./db.js";
import { TEXT, allFields, check, integer, oneOf, sentFields } from "./rules.js";

export const STAGES = ["new", "qualified", "proposal", "won", "lost"];
const RULES = { title: TEXT, amount: integer(0, 1_000_000_000), stage: oneOf(STAGES) };

function createDeal(db, request) {
  find(db, "contacts", request.id);
  const fields = allFields({ stage: "new", ...request.json() }, RULES);
  return [201, insert(db, "deals", { contactId: request.id, ...fields })];
}

function listDeals(db, request) {
  find(db, "contacts", request.id);
  const { stage = null } = request.query;
  if (stage !== null) check("stage", stage, RULES.stage);
  const sql = "SELECT * FROM deals WHERE contactId = ? AND stage = coalesce(?, stage) ORDER BY id";
  return [200, { items: select(db, sql, [request.id, stage]) }];
}

function updateDeal(db, request) {
  find(db, "deals", request.id);
  return [200, update(db, "deals", request.id, sentFields(request.json(), RULES))];
}

function summariseDeals(db) {
  const totals = "SELECT count(*) AS count, coalesce(sum(amount), 0) AS amount FROM deals";
  const stages = STAGES.map((stage) => [stage, select(db, `${totals} WHERE stage = ?`, [stage])[0]]);
  return [200, { ...select(db, totals)[0], stages: Object.fromEntries(stages) }];
}

export const routes = {
  "POST /contacts/{id}/deals": createDeal,
  "GET /contacts/{id}/deals": listDeals,
  "GET /deals/summary": summariseDeals,
  "GET /deals/{id}": (db, request) => [200, find(db, "deals", request.id)],
  "PATCH /deals/{id}": updateDeal,
};
