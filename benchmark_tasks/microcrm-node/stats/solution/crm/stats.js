// Sales statistics.
import { find, select } from "./db.js";
import { wholeNumber } from "./rules.js";

const PERCENT = { new: 10, qualified: 35, proposal: 70 };
const BY_STAGE = `SELECT stage, count(*) AS count, sum(amount) AS amount FROM deals
  WHERE contactId = coalesce(?, contactId) GROUP BY stage`;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function winRate(rows) {
  const count = (stage) => rows.find((row) => row.stage === stage)?.count ?? 0;
  const closed = count("won") + count("lost");
  return closed === 0 ? null : Math.round((count("won") * 10_000) / closed) / 10_000;
}

function readStats(db, { query }) {
  const contactId = "contactId" in query ? find(db, "contacts", wholeNumber("contactId", query.contactId)).id : null;
  const rows = select(db, BY_STAGE, [contactId]);
  const open = rows.filter((row) => row.stage in PERCENT);
  const pipeline = sum(open.map((row) => row.amount));
  // Whole percentages keep the total exact until it is rounded.
  const weightedPipeline = Math.round(sum(open.map((row) => row.amount * PERCENT[row.stage])) / 100);
  return [200, { winRate: winRate(rows), pipeline, weightedPipeline }];
}

export const routes = { "GET /stats": readStats };
