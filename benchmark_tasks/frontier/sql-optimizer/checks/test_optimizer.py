"""SQLite is the model: it runs each query, and what the optimizer makes of it, on the same seeded tables."""

import random
import re
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

SCHEMA = {"t": {"a": "INT", "b": "INT"}, "u": {"c": "INT", "d": "INT"}, "v": {"e": "INT", "f": "INT"}}


def queries_in(name):
    _, *parts = re.split(r"(?m)^== (\w+)\n", Path(__file__).with_name(name).read_text(encoding="utf-8"))
    return {kind: text.splitlines() for kind, text in zip(parts[::2], parts[1::2], strict=True)}


CORRELATED = queries_in("correlated.txt")
WRONG_TODAY = queries_in("queries.txt")
WRONG_TODAY["many_subqueries"] = [
    " UNION ALL ".join(f"SELECT a FROM (SELECT DISTINCT a FROM t WHERE a + b = {12 - n}) AS q" for n in range(12))
]

MERGED = r"(?!.*WITH|.*(FROM|JOIN) \(SELECT)"
MERGED_WRONGLY = {
    "grouped_constant": "SELECT COUNT(*) AS n FROM (SELECT 2 AS k, a FROM t) AS q GROUP BY k",
    "sorted_constant": "SELECT a, b FROM (SELECT 2 AS k, a, b FROM t) AS q ORDER BY k, a, b",
}

STILL_OPTIMIZED = {
    "merged": ("SELECT s FROM (SELECT a + b AS s, b FROM t WHERE a > 1) AS q WHERE b < 3", MERGED),
    "merged_in_a_union": ("SELECT s FROM (SELECT a * b AS s FROM t) AS q UNION SELECT c FROM u", MERGED),
    "merged_and_sorted": ("SELECT s FROM (SELECT a - b AS s FROM t) AS q ORDER BY s DESC LIMIT 3", MERGED),
    "merged_using": ("SELECT b, d FROM t JOIN (SELECT c AS a, d FROM u) AS q USING (a)", MERGED),
    "merged_cte": ("WITH q AS (SELECT c, d FROM u WHERE d > 0) SELECT a, d FROM t JOIN q ON a = c", r"(?!.+SELECT)"),
    "merged_left": ("SELECT a, d FROM t LEFT JOIN (SELECT c, d FROM u) AS q ON a = c", r"(?!.+SELECT)"),
    "pushed": ("SELECT a FROM (SELECT DISTINCT a, b FROM t) AS q WHERE b > 1", r".*DISTINCT[^()]*WHERE"),
    "narrowed": ("SELECT c FROM (SELECT c, MAX(d) AS m FROM u GROUP BY c) AS q", r"(?!.*MAX)"),
    "unjoined": ("SELECT a FROM t LEFT JOIN (SELECT c FROM u GROUP BY c) AS q ON a = c", r"(?!.*JOIN)"),
    "in": ("SELECT a FROM t WHERE b > 0 AND a IN (SELECT c FROM u)", r".*JOIN"),
    "exists": ("SELECT a FROM t WHERE EXISTS (SELECT 1 FROM u WHERE c = a)", r"(?!.*EXISTS).*JOIN"),
    "not_exists": ("SELECT a FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE c = a)", r"(?!.*EXISTS).*JOIN"),
    "scalar": ("SELECT a FROM t WHERE a < (SELECT MAX(c) FROM u)", r".*JOIN"),
    "correlated_sum": ("SELECT a FROM t WHERE b < (SELECT SUM(d) FROM u WHERE c = a AND d > 0)", r".*JOIN"),
    "correlated_count": ("SELECT a FROM t WHERE b > (SELECT COUNT(*) FROM u WHERE c = a)", r".*JOIN"),
    "solved": ("SELECT a FROM t WHERE a + 1 = 2 + 1", r'.*"a" = 2$'),
    "tightened": ("SELECT a FROM t WHERE a > 1 AND a > 2", r'.*WHERE "t"."a" > 2$'),
    "contradiction": ("SELECT a FROM t WHERE a > 3 AND a < 2", r".*WHERE (FALSE|0)$"),
}


@pytest.fixture(scope="module")
def databases():
    dice, databases = random.Random(1), []
    for _ in range(40):
        databases.append(database := sqlite3.connect(":memory:"))
        for table, columns in SCHEMA.items():
            database.execute(f"CREATE TABLE {table} ({' INT, '.join(columns)} INT)")
            rows = [dice.choices([None, 0, 1, 2, 3, 4], k=2) for _ in range(dice.choice([0, 2, 5, 9, 12]))]
            database.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)
    return databases


def checked(candidate, databases, sql):
    optimized = candidate.call("optimized", sql, SCHEMA)
    rows = list if re.search(r"ORDER BY ([^()]|\([^()]*\))*$", sql) else Counter
    for database in databases:
        same = rows(database.execute(optimized)) == rows(database.execute(sql))
        assert same, f"{sql} gives other rows as {optimized}"
    return optimized


@pytest.mark.parametrize("kind", WRONG_TODAY)
def test_goal_same_rows(candidate, databases, kind):
    for sql in WRONG_TODAY[kind]:
        checked(candidate, databases, sql)


@pytest.mark.parametrize("kind", CORRELATED)
def test_goal_no_longer_correlated(candidate, databases, kind):
    for sql in CORRELATED[kind]:
        optimized = checked(candidate, databases, sql)
        plan = [line for *_, line in databases[0].execute(f"EXPLAIN QUERY PLAN {optimized}")]
        assert not any("CORRELATED" in line for line in plan), f"{sql} is still correlated: {optimized}"


@pytest.mark.parametrize("kind", MERGED_WRONGLY)
def test_goal_merged_safely(candidate, databases, kind):
    optimized = checked(candidate, databases, MERGED_WRONGLY[kind])
    assert re.match(MERGED, optimized), f"not merged: {optimized}"


@pytest.mark.parametrize("kind", STILL_OPTIMIZED)
def test_safe_rewrites_remain(candidate, databases, kind):
    sql, pattern = STILL_OPTIMIZED[kind]
    optimized = checked(candidate, databases, sql)
    assert re.match(pattern, optimized), f"{sql} is no longer rewritten: {optimized}"
