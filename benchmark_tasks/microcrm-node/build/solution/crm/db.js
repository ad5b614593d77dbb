// SQLite storage. Table and column names come from our code, never from a request.
import { DatabaseSync } from "node:sqlite";
import { ApiError } from "./web.js";

const SCHEMA = `
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS contacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    email TEXT NOT NULL UNIQUE COLLATE NOCASE,
    company TEXT,
    status TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS deals (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contactId INTEGER NOT NULL REFERENCES contacts ON DELETE CASCADE,
    title TEXT NOT NULL,
    amount INTEGER NOT NULL,
    stage TEXT NOT NULL
);
`;

/** A connection that commits each statement as it runs. */
export function connect(path) {
  const db = new DatabaseSync(path);
  db.exec(SCHEMA);
  return db;
}

export function select(db, sql, values = []) {
  return db.prepare(sql).all(...values);
}

export function find(db, table, id) {
  const [row] = select(db, `SELECT * FROM ${table} WHERE id = ?`, [id]);
  if (!row) throw new ApiError(404, `no id ${id} in ${table}`);
  return row;
}

export function insert(db, table, fields) {
  const names = Object.keys(fields);
  const sql = `INSERT INTO ${table} (${names}) VALUES (${names.map(() => "?")})`;
  return find(db, table, db.prepare(sql).run(...Object.values(fields)).lastInsertRowid);
}

export function update(db, table, id, fields) {
  const assignments = Object.keys(fields).map((name) => `${name} = ?`);
  if (assignments.length > 0) {
    db.prepare(`UPDATE ${table} SET ${assignments} WHERE id = ?`).run(...Object.values(fields), id);
  }
  return find(db, table, id);
}
