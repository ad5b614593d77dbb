import assert from "node:assert/strict";
import test from "node:test";
import { GET as show } from "../src/app/api/recipes/[slug]/route.js";
import { GET as list } from "../src/app/api/recipes/route.js";

const request = (path) => new Request(`https://example.com${path}`);

test("the list can be narrowed to a tag", async () => {
  assert.deepEqual(await (await list(request("/api/recipes?tag=bread"))).json(), [{ slug: "flatbread", title: "Flatbread" }]);
});

test("an unknown recipe is a 404", async () => {
  const response = await show(request("/api/recipes/toast"), { params: Promise.resolve({ slug: "toast" }) });
  assert.equal(response.status, 404);
});
