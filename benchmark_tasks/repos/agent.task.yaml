- id: express-cancel-order
  title: Cancel an order
  kind: extend
  tags: [agent, express]
  requires: [node>=20]
  prompt: >
    Add `cancel(id)` to the orders service. It sets the order's status to `cancelled`, puts its stock back and returns
    the order. An unknown id throws `NotFound`. Cancelling again throws `InvalidInput` and changes nothing. Serve it as
    `router.delete("/:id", ...)` in the orders router.
  workspace: ../_projects/express
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { InvalidInput, NotFound } from "../src/errors.js";
        import { ordersRouter } from "../src/routes/orders.js";
        import { createOrders } from "../src/services/orders.js";
        import { createProducts } from "../src/services/products.js";

        function setUp() {
          const products = createProducts([{ sku: "A", price: 10, stock: 9 }]);
          const orders = createOrders(products);
          orders.place([{ sku: "A", quantity: 2 }, { sku: "A", quantity: 3 }]);
          return { orders, stock: () => products.get("A").stock };
        }

        test("cancelling puts the stock back", () => {
          const { orders, stock } = setUp();
          assert.deepEqual([orders.cancel(1).status, orders.get(1).status, stock()], ["cancelled", "cancelled", 9]);
        });
        test("an order is cancelled once", () => {
          const { orders, stock } = setUp();
          orders.cancel(1);
          assert.throws(() => orders.cancel(1), InvalidInput);
          assert.equal(stock(), 9);
        });
        test("an unknown order is not found", () => assert.throws(() => setUp().orders.cancel(5), NotFound));
        test("the router cancels an order", async () => {
          const { orders } = setUp();
          const res = { status: () => res, json() {}, send() {}, end() {}, sendStatus() {} };
          for (const handler of ordersRouter(orders).handlers["delete /:id"]) await handler({ params: { id: "1" } }, res, () => {});
          assert.equal(orders.get(1).status, "cancelled");
        });
      # In place of Express, a router that only remembers its routes.
      node_modules/express/package.json: '{"type": "module", "main": "index.js"}'
      node_modules/express/index.js: |
        export function Router() {
          const router = { handlers: {} };
          for (const method of ["get", "post", "put", "patch", "delete"]) {
            router[method] = (path, ...handlers) => ((router.handlers[`${method} ${path}`] ??= handlers.flat()), router);
          }
          return router;
        }
        export default { Router };
  solution:
    - &cancel
      edit: src/services/orders.js
      old: return { place, get,
      new: |-
        function cancel(id) {
            const order = get(id);
            if (order.status === "cancelled") throw new InvalidInput(`Order ${id} is already cancelled`);
            for (const { sku, quantity } of order.lines) products.restock(sku, quantity);
            order.status = "cancelled";
            return order;
          }

          return { place, cancel, get,
    - &cancel-route
      edit: src/routes/orders.js
      old: return router;
      new: |-
        router.delete("/:id", (req, res) => res.json(orders.cancel(Number(req.params.id))));
          return router;
  wrong:
    - [*cancel, *cancel-route, {edit: src/services/orders.js, old: order.status === "cancelled", new: order.cancelled}]
    - *cancel
    - [*cancel, *cancel-route, {edit: src/routes/orders.js, old: router.delete, new: "// router.delete"}]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: express-retry-after
  title: Tell a limited client when to come back
  kind: extend
  tags: [agent, express]
  requires: [node>=20]
  prompt: >
    When the rate limit refuses a request, it should also call `res.set("Retry-After", ...)` with the seconds left in
    that client's window, rounded up. Requests that are let through get no such header.
  workspace: ../_projects/express
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { rateLimit } from "../src/middleware/rate-limit.js";

        function replies(...times) {
          let now;
          const limit = rateLimit({ windowMs: 10_000, max: 1 }, () => now);
          return times.map((time) => {
            const seen = [];
            const res = { set: (...header) => (seen.push(header.join(": ")), res), status: (code) => (seen.push(code), res), json() {} };
            now = time;
            limit({ ip: "192.0.2.1" }, res, () => seen.push("next"));
            return seen.sort().join(" ");
          });
        }

        test("seconds are rounded up", () => assert.deepEqual(replies(500, 3200), ["next", "429 Retry-After: 8"]));
        test("whole seconds stay whole", () => assert.deepEqual(replies(0, 4000, 10_000), ["next", "429 Retry-After: 6", "next"]));
  solution: &retry-after
    edit: src/middleware/rate-limit.js
    old: res.status(429)
    new: |-
      res.set("Retry-After", String(Math.ceil((window.start + windowMs - now()) / 1000)));
          res.status(429)
  wrong: [[*retry-after, {edit: src/middleware/rate-limit.js, old: Math.ceil, new: Math.round}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: react-damaged-storage
  title: Survive damaged saved data
  kind: bugfix
  tags: [agent, react]
  requires: [node>=20]
  prompt: >
    The app shows a blank page when the saved board is damaged. Loading should give the empty board whenever what was
    saved is not JSON, or is not an object with an integer `nextId` and an array `cards`. Sound data loads as before.
  workspace: ../_projects/react
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { load } from "../src/state/storage.js";

        for (const saved of ["{oops", "null", "[]", '{"nextId":2}', '{"nextId":1.5,"cards":[]}']) {
          test(`${saved} gives the empty board`, () => assert.deepEqual(load({ getItem: () => saved }), { nextId: 1, cards: [] }));
        }
      test/kept.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { load } from "../src/state/storage.js";

        test("sound data loads", () => {
          const board = { nextId: 8, cards: [{ id: 7, title: "Plan", lane: "done", due: null }] };
          assert.deepEqual(load({ getItem: () => JSON.stringify(board) }), board);
        });
  solution: &damaged
    edit: src/state/storage.js
    old: "return saved === null ? emptyBoard : JSON.parse(saved);"
    new: |-
      try {
          const board = JSON.parse(saved);
          return Number.isInteger(board?.nextId) && Array.isArray(board.cards) ? board : emptyBoard;
        } catch {
          return emptyBoard;
        }
  wrong: [[*damaged, {edit: src/state/storage.js, old: "Number.isInteger(board?.nextId) && Array.isArray(board.cards)", new: board}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: react-sort-by-due
  title: Show the most urgent cards first
  kind: extend
  tags: [agent, react]
  requires: [node>=20]
  prompt: >
    Make `cardsIn` return a lane's cards by due date, the earliest first. Cards with no due date come last, and cards
    that tie keep their order. The board itself must not be reordered.
  workspace: ../_projects/react
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { cardsIn } from "../src/state/selectors.js";

        function order(...dues) {
          const cards = Object.freeze(dues.map((due, id) => ({ id, due, title: "Card", lane: "doing" })));
          return cardsIn({ nextId: 9, cards }, "doing").map((card) => card.id);
        }

        test("the earliest comes first", () => assert.deepEqual(order("2031-10-02", "2031-02-10", "2031-10-02"), [1, 0, 2]));
        test("undated cards come last", () => assert.deepEqual(order(null, "2031-05-01", null, "2030-12-31"), [3, 1, 0, 2]));
  solution: &by-due
    edit: src/state/selectors.js
    old: .includes(needle));
    new: |-
      .includes(needle))
          .sort((a, b) => !a.due - !b.due || (a.due ?? "").localeCompare(b.due ?? ""));
  wrong: [[*by-due, {edit: src/state/selectors.js, old: "!a.due - !b.due || ", new: ""}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: nest-free-slots
  title: List the free time of a room
  kind: extend
  tags: [agent, nest]
  requires: [node>=20]
  prompt: >
    Export `freeSlots(taken)` from `src/lib/slots.js`. Given a day's booked slots, which lie within opening hours but
    may be unsorted and may overlap, it returns the longest possible free slots `{ start, end }` within opening hours,
    in order, none of them empty. It must not change its argument.
  workspace: ../_projects/nest
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import * as slots from "../src/lib/slots.js";

        const slot = ([start, end]) => Object.freeze({ start, end });
        const gives = (taken, free) => () => assert.deepEqual(slots.freeSlots(Object.freeze(taken.map(slot))), free.map(slot));

        test("an empty day is free", gives([], [[480, 1260]]));
        test("unsorted slots", gives([[1020, 1080], [540, 600]], [[480, 540], [600, 1020], [1080, 1260]]));
        test("a slot inside another", gives([[540, 900], [600, 660]], [[480, 540], [900, 1260]]));
        test("a full day", gives([[480, 720], [720, 1260]], []));
  solution: &free-slots
    edit: src/lib/slots.js
    old: "/** @param {Slot} a "
    new: |-
      /** @param {Slot[]} taken */
      export function freeSlots(taken) {
        const free = [];
        let from = OPENS;
        for (const { start, end } of [...taken, { start: CLOSES, end: CLOSES }].sort((a, b) => a.start - b.start)) {
          if (start > from) free.push({ start: from, end: start });
          from = Math.max(from, end);
        }
        return free;
      }

      /** @param {Slot} a
  wrong: [[*free-slots, {edit: src/lib/slots.js, old: "Math.max(from, end)", new: end}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: nest-guard-cancel
  title: Guard one route
  kind: extend
  tags: [agent, nest]
  requires: [node>=20]
  install:
    run: ["npm install --no-save --no-audit --ignore-scripts typescript@5.9.3 @nestjs/common@12.7.2 reflect-metadata@0.2.2 rxjs@7.8.2"]
    inputs: []
  prompt: >
    Only staff may cancel a booking. Enforce that with the decorator that guards the other staff routes. Anyone may
    still create a booking, and the routes that are guarded now stay so.
  workspace: ../_projects/nest
  solution: {edit: src/bookings/bookings.controller.ts, old: "@HttpCode(204)", new: "@HttpCode(204)\n  @UseGuards(StaffGuard)"}
  wrong:
    - {edit: src/bookings/bookings.controller.ts, old: "export class", new: "@UseGuards(StaffGuard)\nexport class"}
    - {edit: src/bookings/bookings.controller.ts, old: "@HttpCode(204)", new: "@HttpCode(204) // @UseGuards(StaffGuard)"}
    - {edit: src/bookings/bookings.controller.ts, old: "export class", new: "const note = '@UseGuards(StaffGuard) cancel';\nexport class"}
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import { readdirSync, readFileSync, writeFileSync } from "node:fs";
        import test from "node:test";
        import "reflect-metadata";
        import ts from "typescript";

        for (const file of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"))) {
          const compilerOptions = { module: "es2022", target: "es2022", experimentalDecorators: true };
          const { outputText } = ts.transpileModule(readFileSync(`src/${file}`, "utf8"), { compilerOptions });
          writeFileSync(`src/${file.replace(/ts$/, "js")}`, outputText);
        }

        test("only staff may cancel or see the takings", async () => {
          const { BookingsController: controller } = await import("../src/bookings/bookings.controller.js");
          const { StaffGuard } = await import("../src/auth/staff.guard.js");
          const guards = (target) => Reflect.getMetadata("__guards__", target) ?? [];
          const routes = ["create", "revenue", "cancel"].map((name) => controller.prototype[name]).map((route) => [
            Reflect.getMetadata("path", route),
            [...guards(controller), ...guards(route)].some((guard) => guard === StaffGuard || guard instanceof StaffGuard),
          ]);
          assert.deepEqual(routes, [["/", false], ["takings", true], [":id", true]]);
        });
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: next-scaled-api
  title: Scale a recipe in the API
  kind: extend
  tags: [agent, next]
  requires: [node>=20]
  prompt: >
    Let `GET /api/recipes/<slug>?servings=N` return the recipe scaled to N servings, as the recipe page scales it. If
    `servings` is present but is not a whole number from 1 to 24, answer 400. An unknown recipe is still a 404, whatever
    the query. Keep to plain `Response` and relative imports.
  workspace: ../_projects/next
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { GET } from "../src/app/api/recipes/[slug]/route.js";

        const get = (slug, query) => GET(new Request(`https://example.com/api/recipes/${slug}${query}`), { params: Promise.resolve({ slug }) });
        const amounts = async (query) => (await (await get("flatbread", query)).json()).ingredients.map(({ amount }) => amount);

        test("amounts are scaled for that request alone", async () => {
          assert.deepEqual([await amounts("?servings=24"), await amounts("?servings=1"), await amounts("")], [[1200, 720], [50, 30], [300, 180]]);
        });
        test("bad servings are refused", async () => {
          for (const value of ["0", "25", "2.5", "4x", ""]) assert.equal((await get("flatbread", `?servings=${value}`)).status, 400, value);
          assert.equal((await get("toast", "?servings=0")).status, 404);
        });
  solution:
    - &scale-import
      edit: src/app/api/recipes/[slug]/route.js
      old: lib/recipes.js";
      new: |-
        lib/recipes.js";
        import { scale } from "../../../../lib/scale.js";
    - &scale-query
      edit: src/app/api/recipes/[slug]/route.js
      old: return Response.json(recipe);
      new: |-
        const servings = Number(new URL(request.url).searchParams.get("servings") ?? recipe.servings);
          if (!Number.isInteger(servings) || servings < 1 || servings > 24) {
            return Response.json({ error: "servings must be a whole number from 1 to 24" }, { status: 400 });
          }
          return Response.json(scale(recipe, servings));
  wrong: [[*scale-import, *scale-query, {edit: "src/app/api/recipes/[slug]/route.js", old: Number(new, new: parseInt(new}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: next-tags-api
  title: Add a route handler
  kind: extend
  tags: [agent, next]
  requires: [node>=20]
  prompt: >
    Add `GET /api/tags`, a `route.js` in the style of the other route handlers. It returns `[{ "tag": ..., "count": ... }]`
    for every tag that a recipe has: the most used first, and ties in alphabetical order.
  workspace: ../_projects/next
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { findRecipe } from "../src/lib/recipes.js";

        test("tags are counted and ranked", async () => {
          findRecipe("3-egg-omelette").tags.push("breakfast");
          const { GET } = await import("../src/app/api/tags/route.js");
          const tags = await (await GET(new Request("https://example.com/api/tags"))).json();
          assert.deepEqual(tags, [["vegan", 2], ["bread", 1], ["breakfast", 1], ["pasta", 1]].map(([tag, count]) => ({ tag, count })));
        });
  solution: &tags
    files:
      src/app/api/tags/route.js: |
        import { allRecipes } from "../../../lib/recipes.js";

        export function GET() {
          const counts = new Map();
          for (const tag of allRecipes().flatMap((recipe) => recipe.tags)) counts.set(tag, (counts.get(tag) ?? 0) + 1);
          const tags = [...counts].map(([tag, count]) => ({ tag, count }));
          return Response.json(tags.sort((a, b) => b.count - a.count || a.tag.localeCompare(b.tag)));
        }
  wrong: [[*tags, {edit: src/app/api/tags/route.js, old: " || a.tag.localeCompare(b.tag)", new: ""}]]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]
