// Listing contacts, a page at a time.
import { select } from "./db.js";
import { check, integer, wholeNumber } from "./rules.js";

// instr() has no wildcards, unlike LIKE.
const MATCHES = "(instr(lower(name), lower(:q)) OR instr(lower(email), lower(:q)))";

function paging({ limit = "20", offset = "0" }) {
  return {
    limit: check("limit", wholeNumber("limit", limit), integer(1, 100)),
    offset: wholeNumber("offset", offset),
  };
}

function listContacts(db, { query }) {
  const page = paging(query);
  const values = { q: query.q ?? "" };
  const source = `FROM contacts WHERE ${MATCHES}`;
  const items = select(db, `SELECT * ${source} ORDER BY id LIMIT :limit OFFSET :offset`, [{ ...values, ...page }]);
  const [{ total }] = select(db, `SELECT count(*) AS total ${source}`, [values]);
  return [200, { items, total }];
}

export const routes = { "GET /contacts": listContacts };
