// Creating many contacts at once: all of them or none.
import { addContact } from "./contacts.js";
import { check } from "./rules.js";
import { transaction } from "./transaction.js";
import { ApiError, requireObject } from "./web.js";

const BATCH = [(value) => Array.isArray(value) && value.length >= 1 && value.length <= 100, "a list of 1 to 100 entries"];

function addEntry(db, entry, index) {
  try {
    return addContact(db, requireObject(entry));
  } catch (error) {
    if (error instanceof ApiError) error.payload.index = index;
    throw error;
  }
}

function createContacts(db, request) {
  const entries = check("contacts", request.json().contacts, BATCH);
  const items = transaction(db, () => entries.map((entry, index) => addEntry(db, entry, index)));
  return [201, { items }];
}

export const routes = { "POST /contacts/bulk": createContacts };
