const assert = require("node:assert/strict");
const { describe, test } = require("node:test");
const ms = require("../index.js");

function assertParses(expected) {
  for (const [text, value] of Object.entries(expected)) assert.equal(ms(text), value, text);
}

function assertInvalid(texts) {
  for (const text of texts) assert.equal(ms(text), undefined, text);
}

describe("fixed", () => {
  test("a negative decimal may have several whole digits", () => {
    assertParses({ "-10.5ms": -10.5, "-100.25 s": -100250, "-12.5": -12.5 });
  });

  test("a minus sign inside a number is invalid", () => {
    assertInvalid(["10-.5", "1-2", "3-1.5h"]);
  });
});

describe("unchanged", () => {
  test("whole and decimal numbers", () => {
    assertParses({ 100: 100, "10.5ms": 10.5, "1.5h": 5400000, "-200": -200, "-1.5s": -1500 });
  });

  test("numbers that start with the point", () => {
    assertParses({ ".5s": 500, "-.5h": -1800000 });
  });

  test("units in any case and after spaces", () => {
    assertParses({ "2 DAYS": 172800000, "1   w": 604800000, "-3 mins": -180000 });
  });

  test("malformed text", () => {
    assertInvalid(["1.", ".", "1.2.3", "-", "--1", "1-", "- 1", "+1", "1e3", "5 parsecs", "1".repeat(101)]);
  });

  test("formatting", () => {
    assert.deepEqual([ms(60000), ms(-10500), ms(-7200000, { long: true })], ["1m", "-10s", "-2 hours"]);
  });
});
