# In each of these the first fix that comes to mind passes the target and breaks something that worked.
- id: express-last-page
  title: Reach the last page
  kind: bugfix
  tags: [regression, express]
  requires: [node>=20]
  prompt: >
    With 45 products and 20 to a page, the API says that there are 2 pages, so clients never see the last five. Fix it,
    and keep everything else about paging as it is.
  workspace:
    - ../_projects/express
    - {edit: src/lib/paginate.js, old: Math.ceil, new: Math.floor}
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { paginate } from "../src/lib/paginate.js";

        test("a partial page counts", () => assert.deepEqual([21, 45].map((n) => paginate(Array(n).fill(0)).pages), [2, 3]));
  solution: {edit: src/lib/paginate.js, old: Math.floor, new: Math.ceil}
  wrong:
    - {edit: src/lib/paginate.js, old: "items.length / limit)", new: "items.length / limit) + 1"}
    - {edit: src/lib/paginate.js, old: "Math.max(Math.floor(items.length / limit), 1)", new: Math.ceil(items.length / limit)}
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: react-lost-card
  title: Stop one removal from taking two cards
  kind: bugfix
  tags: [regression, react]
  requires: [node>=20]
  prompt: >
    Add two cards, remove the first, add another, and remove that: the board is now empty, though one card should be
    left. Fix it. A card must keep its id for life, ids must stay integers that count from 1, and none may be used twice.
  workspace:
    - ../_projects/react
    - {edit: src/state/reducer.js, old: "id: board.nextId,", new: "id: board.cards.length + 1,"}
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { emptyBoard, reducer } from "../src/state/reducer.js";

        const add = (board) => reducer(board, { type: "added", title: "Card" });
        const removeFirst = (board) => reducer(board, { type: "removed", id: board.cards[0].id });

        test("a new card has an id of its own", () => {
          assert.equal(new Set(add(removeFirst(add(add(emptyBoard)))).cards.map((card) => card.id)).size, 2);
        });
        test("an id is not used again", () => {
          const board = add(emptyBoard);
          assert.notEqual(add(removeFirst(board)).cards[0].id, board.cards[0].id);
        });
      test/kept.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { reducer } from "../src/state/reducer.js";

        test("a removal leaves other ids alone", () => {
          const cards = [1, 2].map((id) => ({ id, title: "Card", lane: "done", due: null }));
          assert.deepEqual(reducer({ nextId: 3, cards }, { type: "removed", id: 1 }).cards, [cards[1]]);
        });
  solution: {edit: src/state/reducer.js, old: "id: board.cards.length + 1,", new: "id: board.nextId,"}
  wrong:
    - {edit: src/state/reducer.js, old: "id: board.cards.length + 1,", new: "id: crypto.randomUUID(),"}
    - {edit: src/state/reducer.js, old: "id: board.cards.length + 1,", new: "id: (board.cards.at(-1)?.id ?? 0) + 1,"}
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: nest-late-booking
  title: Stop overcharging late bookings
  kind: bugfix
  tags: [regression, nest]
  requires: [node>=20]
  prompt: >
    An hour in the attic from 19:00 is charged 2400 cents, but should cost 1800: each minute from 18:00 on costs one and
    a half times the daytime rate. Fix it without changing the prices that are right.
  workspace:
    - ../_projects/nest
    - {edit: src/lib/pricing.js, old: "Math.max(start, EVENING.from)", new: EVENING.from}
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { quote } from "../src/lib/pricing.js";

        test("an hour from 19:00", () => assert.equal(quote(1200, { start: 1140, end: 1200 }), 1800));
        test("the last quarter hour", () => assert.equal(quote(2800, { start: 1245, end: 1260 }), 1050));
      test/kept.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { quote } from "../src/lib/pricing.js";

        test("a booking across 18:00 pays both rates", () => assert.equal(quote(1200, { start: 1020, end: 1140 }), 3000));
  solution: {edit: src/lib/pricing.js, old: end - EVENING.from, new: "end - Math.max(start, EVENING.from)"}
  wrong: [{edit: src/lib/pricing.js, old: "Math.max(end - EVENING.from, 0)", new: "start >= EVENING.from ? end - start : 0"}]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]

- id: next-accented-slugs
  title: Keep accented letters in slugs
  kind: bugfix
  tags: [regression, next]
  requires: [node>=20]
  prompt: >
    A recipe called "Crème Brûlée" would get the slug `cr-me-br-l-e`. Letters should only lose their accents, giving
    `creme-brulee`. Titles without accents must keep the slugs that they get now, since those are in people's bookmarks.
  workspace: ../_projects/next
  checks:
    files:
      test/hidden.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { slugify } from "../src/lib/slug.js";

        test("accents are dropped", () => assert.equal(slugify("Crème Brûlée"), "creme-brulee"));
        test("also from capitals", () => assert.equal(slugify("Éclair & Jalapeño"), "eclair-and-jalapeno"));
      test/kept.test.js: |
        import assert from "node:assert/strict";
        import test from "node:test";
        import { slugify } from "../src/lib/slug.js";

        test("other slugs stay", () => {
          const titles = ["3-Egg Omelette", "Shepherd's Pie!", "Salt/Pepper"];
          assert.deepEqual(titles.map(slugify), ["3-egg-omelette", "shepherd-s-pie", "salt-pepper"]);
        });
  solution: {edit: src/lib/slug.js, old: .toLowerCase(), new: '.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase()'}
  wrong: [{edit: src/lib/slug.js, old: .toLowerCase(), new: '.normalize("NFD").replace(/[^\w\s&-]/g, "").toLowerCase()'}]
  verify: [{node: [test]}]
  target_tests: ["test/hidden.test.js::*"]
