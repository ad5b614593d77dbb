// Start the CRM service.
import { parseArgs } from "node:util";
import { connect } from "./crm/db.js";
import { routes } from "./crm/routes.js";
import { createServer } from "./crm/web.js";

const { values } = parseArgs({ options: { port: { type: "string" }, db: { type: "string" } } });
const server = createServer(routes, connect(values.db));
server.listen(Number(values.port), "127.0.0.1", () => {
  console.log(`listening on http://127.0.0.1:${server.address().port}`);
});
