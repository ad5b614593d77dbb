task:
  kind: $kind
  prompt: $prompt
  requires: [node>=20]
  workspace: $workspace
  solution: $solution
  wrong: [$wrong]
  verify:
    - python: |
        from grading import node_gives
        node_gives("""
        $probe""", $right)

defaults:
  kind: extend

families:
  fix_tiers:
    kind: bugfix
    prompt: >
      `$name(units)` in `src/lib/$name.js` gives wrong prices. Each of the first $first units should cost $high cents,
      each further one up to unit $second should cost $middle, and each one after that $low. Fix it.
    workspace:
      - fixtures/$project
      - files:
          src/lib/$name.js: |
            const TIERS = [[$first, $high], [$second, $middle], [Infinity, $low]];

            export function $name(units) {
              let cost = 0;
              let floor = 0;
              for (const [ceiling, rate] of TIERS) {
                cost += Math.max(Math.min(units, ceiling) - floor, 0) * rate;
                floor = ceiling;
              }
              return cost;
            }
      - {edit: src/lib/$name.js, old: $good, new: $bad}
    solution: {edit: src/lib/$name.js, old: $bad, new: $good}
    wrong:
      files:
        src/lib/$name.js: |
          export const $name = (units) => units * (units <= $first ? $high : units <= $second ? $middle : $low);
    probe: |
      import { $name } from "./src/lib/$name.js";
      const result = $units.map((units) => $name(units));

  reducer_action:
    prompt: >
      Add the action `{ type: "$action" }` to the board's reducer. It moves the due date of every card in the lane
      `$lane` $days days later. Other cards, and cards with no due date, stay as they are. Like the other actions, it
      must not modify the board that it is given.
    workspace: fixtures/react
    solution: &action
      edit: src/state/reducer.js
      old: "default:"
      new: |-
        case "$action": {
              const later = (due) => new Date(Date.parse(due) + $days * 86_400_000).toISOString().slice(0, 10);
              const move = (card) => (card.lane === "$lane" && card.due ? { ...card, due: later(card.due) } : card);
              return { ...board, cards: board.cards.map(move) };
            }
            default:
    wrong: [*action, {edit: src/state/reducer.js, old: "{ ...card, due:", new: "{ due:"}]
    probe: |
      import { reducer } from "./src/state/reducer.js";
      const board = { nextId: 4, cards: $cards };
      const result = [reducer(board, { type: "$action" }), board, reducer(board, { type: "removed", id: 1 }).cards.length];

  rename_function:
    kind: refactor
    prompt: >
      Rename the exported function `$old` to `$new` throughout the project. Leave no export under the old name, and
      keep every file's name and behaviour.
    workspace: [fixtures/$project, {files: $files}]
    solution: {files: $renamed}
    wrong: {files: $partly}
    probe: |
      const result = [];
      for (const name of $names) {
        const exports = Object.entries(await import("./src/lib/" + name + ".js"));
        result.push(Object.fromEntries(exports.map(([key, call]) => [key, call($value)])));
      }

  route_handler:
    prompt: >
      Add `GET /api/$name` as a `route.js` in the style of the other route handlers: plain `Response`, relative imports.
      It returns a JSON array with the names of the $limit rows of `src/lib/$name.js` that have the highest `$field`,
      highest first. With `?min=N`, rows whose `$field` is below N are left out. A `min` that is not a number gives
      status 400.
    workspace:
      - fixtures/next
      - files:
          src/lib/$name.js: |
            export const rows = [
            $rows];
    solution: &route
      files:
        src/app/api/$name/route.js: |
          import { rows } from "../../../lib/$name.js";

          export function GET(request) {
            const min = Number(new URL(request.url).searchParams.get("min") ?? -Infinity);
            if (Number.isNaN(min)) return Response.json({ error: "min must be a number" }, { status: 400 });
            const best = rows.filter((row) => row.$field >= min).sort((a, b) => b.$field - a.$field);
            return Response.json(best.slice(0, $limit).map((row) => row.name));
          }
    wrong: [*route, {edit: src/app/api/$name/route.js, old: ">= min", new: "> min"}]
    probe: |
      import { GET } from "./src/app/api/$name/route.js";
      const result = [];
      for (const query of ["", "?min=$floor", "?min=1000", "?min=many"]) {
        const response = await GET(new Request("https://example.com/api/$name" + query));
        result.push([response.status, response.ok ? await response.json() : null]);
      }

  middleware:
    prompt: >
      Add `src/middleware/$name.js`, whose default export is an Express middleware; do not mount it. It looks at
      `req.headers["x-$name"]`. A request without that header gets status $missing. One whose header is anything but
      $shortest to $longest lower-case letters or digits, even an empty one, gets $malformed. Refuse with
      `res.status(...).json(...)`, as the other middleware does, and pass every other request on.
    workspace: fixtures/express
    solution: &middleware
      files:
        src/middleware/$name.js: |
          export default function (req, res, next) {
            const value = req.headers["x-$name"];
            if (value === undefined) return res.status($missing).json({ error: "x-$name is required" });
            if (!/^[a-z0-9]{$shortest,$longest}$$/.test(value)) return res.status($malformed).json({ error: "Bad x-$name" });
            next();
          }
    wrong: [*middleware, {edit: src/middleware/$name.js, old: value === undefined, new: "!value"}]
    probe: |
      import middleware from "./src/middleware/$name.js";
      const result = [];
      for (const headers of [...$headers.map((value) => ({ "x-$name": value })), {}]) {
        await middleware({ headers }, { status: (code) => ({ json: () => result.push(code) }) }, () => result.push("next"));
      }

  release:
    prompt: >
      Prepare the next $level release, by semantic versioning, in `package.json`. Also add a script `$script` that runs
      `node --test --watch`. Change nothing else in that file.
    workspace: [fixtures/$project, {files: {package.json: $before}}]
    solution: {files: {package.json: $after}}
    wrong: {files: {package.json: $unreset}}
    probe: |
      import { readFileSync } from "node:fs";
      const result = JSON.parse(readFileSync("package.json", "utf8"));
