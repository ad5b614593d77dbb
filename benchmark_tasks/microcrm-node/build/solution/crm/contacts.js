// Creating, reading, changing and deleting one contact.
import { find, insert, select, update } from "./db.js";
import { EMAIL, OPTIONAL_TEXT, TEXT, allFields, oneOf, sentFields } from "./rules.js";
import { ApiError } from "./web.js";

export const STATUSES = ["lead", "customer", "former"];
const RULES = { name: TEXT, email: EMAIL, company: OPTIONAL_TEXT, status: oneOf(STATUSES) };

function requireFreeEmail(db, email, owner = null) {
  if (select(db, "SELECT id FROM contacts WHERE email = ? AND id IS NOT ?", [email, owner]).length > 0) {
    throw new ApiError(409, "another contact has this email");
  }
}

export function addContact(db, body) {
  const fields = allFields({ company: null, status: "lead", ...body }, RULES);
  requireFreeEmail(db, fields.email);
  return insert(db, "contacts", fields);
}

function updateContact(db, request) {
  find(db, "contacts", request.id);
  const fields = sentFields(request.json(), RULES);
  if ("email" in fields) requireFreeEmail(db, fields.email, request.id);
  return [200, update(db, "contacts", request.id, fields)];
}

function deleteContact(db, request) {
  find(db, "contacts", request.id);
  db.prepare("DELETE FROM contacts WHERE id = ?").run(request.id);
  return [204];
}

export const routes = {
  "POST /contacts": (db, request) => [201, addContact(db, request.json())],
  "GET /contacts/{id}": (db, request) => [200, find(db, "contacts", request.id)],
  "PATCH /contacts/{id}": updateContact,
  "DELETE /contacts/{id}": deleteContact,
};
