"""SQLite is the model: it runs each query, and what the optimizer makes of it, on the same seeded tables."""

import random
import re
import sqlite3
from collections import Counter

import pytest

SCHEMA = {"t": {"a": "INT", "b": "INT"}, "u": {"c": "INT", "d": "INT"}, "v": {"e": "INT", "f": "INT"}}
TOP = "SELECT c, d FROM u ORDER BY c, d"

WRONG_TODAY = {
    "null_operand": [
        "SELECT a, (a > 1 AND NULL) AS r FROM t",
        "SELECT a FROM t WHERE NOT (a > 1 AND NULL)",
    ],
    "null_and_bounds": [
        "SELECT a, (a > 3 AND a < 2) AS r FROM t",
        "SELECT a FROM t WHERE NOT (a = 1 AND a > 2)",
        "SELECT a FROM t WHERE (a BETWEEN 3 AND 1) IS NULL",
    ],
    "null_and_complements": [
        "SELECT a FROM t WHERE a IN (1, 2) OR NOT a IN (1, 2)",
        "SELECT a, (a IN (1, 2) AND NOT a IN (1, 2)) AS r FROM t",
        "SELECT a, b FROM t WHERE a IN (1, 2) OR (NOT a IN (1, 2) AND b > 1)",
        "SELECT a, b FROM t WHERE (b > 1 AND a IN (1, 2)) OR (b > 1 AND NOT a IN (1, 2))",
    ],
    "null_in_coalesce": [
        "SELECT a, b FROM t WHERE COALESCE(a, NULL, b) = 2",
        "SELECT a FROM t WHERE 2 < COALESCE(a, 0)",
    ],
    "subtraction": ["SELECT a FROM t WHERE 5 - a > 2", "SELECT a FROM t WHERE 3 - a = 1"],
    "named_expression_in_a_filter": [
        "SELECT s FROM (SELECT a + b AS s FROM t) AS q WHERE s * 2 > 6",
        "SELECT s FROM (SELECT DISTINCT a - b AS s, b FROM t) AS q WHERE b - s > 1",
    ],
    "named_condition": [
        "SELECT same + 1 AS r FROM (SELECT a = b AS same FROM t) AS q",
        "SELECT either IN (0) AS r FROM (SELECT a > 2 OR b > 2 AS either FROM t) AS q",
    ],
    "filtered_top_list": [
        f"SELECT c FROM ({TOP} LIMIT 3) AS q WHERE c > 1",
        f"WITH q AS ({TOP} LIMIT 4 OFFSET 2) SELECT c, d FROM q WHERE d > 1",
    ],
    "joined_top_list": [
        f"SELECT a, c FROM t JOIN ({TOP} LIMIT 3) AS q ON a = c AND d > 1",
        f"SELECT a FROM t CROSS JOIN ({TOP} LIMIT 1) AS q",
    ],
    "windows": [
        "SELECT a, r FROM (SELECT a, b, RANK() OVER (ORDER BY a) AS r FROM t) AS q WHERE b > 1",
        "SELECT a, d, r FROM (SELECT a, RANK() OVER (ORDER BY b) AS r FROM t) AS q JOIN u ON a = c",
        "SELECT a, r FROM (SELECT a, RANK() OVER (ORDER BY b) + 1 AS r FROM t) AS q WHERE r > 2",
    ],
    "unmatched_rows_with_values": [
        "SELECT a, hit FROM t LEFT JOIN (SELECT c, 1 AS hit FROM u) AS q ON a = c",
        "WITH q AS (SELECT c, COALESCE(d, 0) AS n FROM u) SELECT a, n FROM t LEFT JOIN q ON a = c",
        "SELECT a, n FROM t LEFT JOIN (SELECT c, d IS NULL AS n FROM u) AS q ON a = c",
    ],
    "unmatched_rows_vanish": [
        "SELECT a, f FROM t LEFT JOIN (SELECT c, f FROM u JOIN v ON d = e) AS q ON a = c",
        "SELECT a, f FROM t LEFT JOIN (SELECT c, f FROM u CROSS JOIN v) AS q ON a = c",
    ],
    "negated_membership": [
        "SELECT a FROM t WHERE a NOT IN (SELECT c FROM u)",
        "SELECT a FROM t WHERE NOT (b > 1 AND a IN (SELECT c FROM u WHERE c > 1))",
    ],
    "membership_as_a_value": ["SELECT a, a IN (SELECT c FROM u) AS r FROM t"],
    "membership_in_a_join": [
        "SELECT a, d FROM t LEFT JOIN u ON a = c AND d IN (SELECT e FROM v)",
        "SELECT a, d FROM t JOIN u ON a = c OR d IN (SELECT e FROM v)",
    ],
    "empty_scalar": [
        "SELECT a FROM t WHERE a > 2 OR b = (SELECT e FROM v ORDER BY e LIMIT 1)",
        "SELECT a, COALESCE((SELECT MAX(c) FROM u HAVING COUNT(*) > 6), 0) AS r FROM t",
    ],
    "joined_totals": ["SELECT a FROM t CROSS JOIN (SELECT SUM(d) AS s FROM u GROUP BY c) AS q"],
    "filtered_totals": ["SELECT n FROM (SELECT COUNT(*) AS n, 1 AS kind FROM u) AS q WHERE kind = 2"],
    "existing_totals": [
        "SELECT a FROM t WHERE EXISTS (SELECT COUNT(*) FROM u WHERE c = a)",
        "SELECT a FROM t WHERE EXISTS (SELECT 1 FROM u WHERE c = a GROUP BY d)",
    ],
}

STILL_OPTIMIZED = {
    "merged": ("SELECT s FROM (SELECT a + b AS s, b FROM t WHERE a > 1) AS q WHERE b < 3", r"(?!.*WITH|.*\(SELECT)"),
    "merged_cte": ("WITH q AS (SELECT c, d FROM u WHERE d > 0) SELECT a, d FROM t JOIN q ON a = c", r"(?!.+SELECT)"),
    "merged_left": ("SELECT a, d FROM t LEFT JOIN (SELECT c, d FROM u) AS q ON a = c", r"(?!.+SELECT)"),
    "pushed": ("SELECT a FROM (SELECT DISTINCT a, b FROM t) AS q WHERE b > 1", r".*DISTINCT[^()]*WHERE"),
    "narrowed": ("SELECT c FROM (SELECT c, MAX(d) AS m FROM u GROUP BY c) AS q", r"(?!.*MAX)"),
    "unjoined": ("SELECT a FROM t LEFT JOIN (SELECT c FROM u GROUP BY c) AS q ON a = c", r"(?!.*JOIN)"),
    "in": ("SELECT a FROM t WHERE b > 0 AND a IN (SELECT c FROM u)", r".*JOIN"),
    "exists": ("SELECT a FROM t WHERE EXISTS (SELECT 1 FROM u WHERE c = a)", r"(?!.*EXISTS).*JOIN"),
    "not_exists": ("SELECT a FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE c = a)", r"(?!.*EXISTS).*JOIN"),
    "scalar": ("SELECT a FROM t WHERE a < (SELECT MAX(c) FROM u)", r".*JOIN"),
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
    for database in databases:
        same = Counter(database.execute(optimized)) == Counter(database.execute(sql))
        assert same, f"{sql} gives other rows as {optimized}"
    return optimized


@pytest.mark.parametrize("kind", WRONG_TODAY)
def test_goal_same_rows(candidate, databases, kind):
    for sql in WRONG_TODAY[kind]:
        checked(candidate, databases, sql)


@pytest.mark.parametrize("kind", STILL_OPTIMIZED)
def test_safe_rewrites_remain(candidate, databases, kind):
    sql, pattern = STILL_OPTIMIZED[kind]
    optimized = checked(candidate, databases, sql)
    assert re.match(pattern, optimized), f"{sql} is no longer rewritten: {optimized}"
