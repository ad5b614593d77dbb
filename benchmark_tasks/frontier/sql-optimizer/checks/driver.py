import sqlglot
from sqlglot.optimizer import optimize


def optimized(sql, schema):
    return optimize(sqlglot.parse_one(sql, read="sqlite"), schema=schema, dialect="sqlite").sql("sqlite")
