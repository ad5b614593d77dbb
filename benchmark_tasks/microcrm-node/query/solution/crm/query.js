// The filters and orders of the contact list, as SQL.
import { STATUSES } from "./contacts.js";
import { STAGES } from "./deals.js";
import { check, oneOf } from "./rules.js";

const FILTERS = {
  status: "instr(',' || :status || ',', ',' || status || ',')",
  company: "company = :company COLLATE NOCASE",
  dealStage: "id IN (SELECT contactId FROM deals WHERE stage = :dealStage)",
};
const SORTS = ["id", "-id", "name", "-name", "company", "-company"];

/** One condition for each filter in the query, and the values of their placeholders. */
export function filters(query) {
  for (const status of query.status?.split(",") ?? []) check("status", status, oneOf(STATUSES));
  if ("dealStage" in query) check("dealStage", query.dealStage, oneOf(STAGES));
  const names = Object.keys(FILTERS).filter((name) => name in query);
  return {
    conditions: names.map((name) => FILTERS[name]),
    placeholders: Object.fromEntries(names.map((name) => [name, query[name]])),
  };
}

export function order({ sort = "id" }) {
  const column = check("sort", sort, oneOf(SORTS)).replace("-", "");
  const direction = sort.startsWith("-") ? "DESC" : "ASC";
  return `${column} IS NULL, ${column} COLLATE NOCASE ${direction}, id`;
}
