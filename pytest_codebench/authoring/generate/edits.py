"""Edits to a repository. Node runs the edited code; what it must give is computed here, apart from the solution."""

import json
import re
from datetime import date, timedelta

from ...tasks.shipped import SHIPPED
from .dice import Dice
from .family import Category, Values, lines
from .modules import PROJECTS, Modules, path


def fix_tiers(dice: Dice) -> Values:
    first, second = dice.between(5, 40), dice.between(50, 200)
    rates = sorted(dice.sample(range(3, 90), 3), reverse=True)
    units = [0, 1, first, first + 1, second, second + 1, second + dice.between(2, 500)]
    costs = [sum(rates[(unit > first) + (unit > second)] for unit in range(1, count + 1)) for count in units]
    bugs = [
        ("ceiling) - floor", "ceiling) - floor + 1"),
        ("floor = ceiling", "floor += ceiling"),
        ("cost += M", "cost = M"),
    ]
    good, bad = dice.pick(bugs)
    tiers = {"first": first, "second": second, "high": rates[0], "middle": rates[1], "low": rates[2]}
    asked = {"project": dice.pick(PROJECTS), "name": dice.names(1)[0], "good": good, "bad": bad}
    return tiers | asked | {"units": units, "right": costs}


def reducer_action(dice: Dice) -> Values:
    lane, other = dice.sample(["backlog", "doing", "review", "done"], 2)
    days, due = dice.between(2, 45), date(2031, dice.between(1, 12), 28)
    cards = [{"id": 1, "lane": lane, "due": str(due)}, {"id": 2, "lane": other, "due": str(due)}]
    cards.append({"id": 3, "lane": lane, "due": None})
    after = [cards[0] | {"due": str(due + timedelta(days))}, *cards[1:]]
    action = dice.pick(["postponed", "snoozed", "deferred", "delayed", "rescheduled"])
    right = [{"nextId": 4, "cards": after}, {"nextId": 4, "cards": cards}, 2]
    return {"lane": lane, "days": days, "action": action, "cards": json.dumps(cards), "right": right}


def rename_function(dice: Dice) -> Values:
    web, value = Modules(dice), dice.between(1, 99)
    old = web.names[0]
    new = dice.pick(["compute", "derive", "find"]) + old[0].upper() + old[1:]
    renamed = {path(n): re.sub(rf"\b{old}\b(?!\.js)", new, web.source(n)) for n in [old, *web.importers(old)]}
    partly = dict(list(renamed.items())[:-1])
    right = [{new if name == old else name: web.result(name, value)} for name in web.names]
    return web.values(old=old, new=new, value=value, names=web.names, renamed=renamed, partly=partly, right=right)


def route_handler(dice: Dice) -> Values:
    (name, field, *labels), limit = dice.nouns(9), dice.between(2, 4)
    rows = dict(zip(labels, dice.sample(range(5, 400), 7), strict=True))
    ranked = sorted(rows, key=lambda label: -rows[label])
    floor = rows[ranked[limit - 2]]
    right = [[200, ranked[:limit]], [200, ranked[: limit - 1]], [200, []], [400, None]]
    data = lines(f'  {{ name: "{label}", {field}: {number} }},' for label, number in rows.items())
    return {"name": name, "field": field, "limit": limit, "rows": data, "floor": floor, "right": right}


def middleware(dice: Dice) -> Values:
    shortest, longest = dice.between(3, 8), dice.between(10, 24)
    missing, malformed = dice.sample([400, 401, 403, 412, 422, 428], 2)
    headers = ["a" * (shortest - 1), "7" * shortest, "z" * longest, "b" * (longest + 1), "c" * shortest + "!", ""]
    right = [malformed, "next", "next", malformed, malformed, malformed, missing]
    limits = {"shortest": shortest, "longest": longest, "missing": missing, "malformed": malformed}
    return limits | {"name": dice.nouns(1)[0], "headers": headers, "right": right}


def release(dice: Dice) -> Values:
    project, level, parts = dice.pick(PROJECTS), dice.between(0, 1), dice.numbers(3, 1, 19)
    manifest = json.loads((SHIPPED / "_projects" / project / "package.json").read_bytes())
    script, bumped = f"test:{dice.names(1)[0]}", [*parts[:level], parts[level] + 1]
    scripts = manifest["scripts"] | {script: "node --test --watch"}
    before = manifest | {"version": ".".join(map(str, parts))}
    right, wrong = (
        manifest | {"version": ".".join(map(str, bumped + rest[level + 1 :])), "scripts": scripts}
        for rest in ([0, 0, 0], parts)
    )
    texts = {"before": before, "after": right, "unreset": wrong}
    asked = {"project": project, "level": ["major", "minor"][level], "script": script, "right": right}
    return asked | {key: json.dumps(value, indent=2) + "\n" for key, value in texts.items()}


FAMILIES = (fix_tiers, reducer_action, rename_function, route_handler, middleware, release)
CATEGORY = Category("edits", FAMILIES, scalable=(rename_function,))
