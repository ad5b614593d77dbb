"""Chores that take tools. `right` and `wrong` are the whole content of one folder afterwards."""

import base64
import hashlib
from collections import Counter

from .dice import Dice
from .family import Category, Values, lines, listed


def written(right: object, wrong: object) -> Values:
    return {"folder": "out", "right": {"out/result.txt": f"{right}\n"}, "wrong": {"out/result.txt": f"{wrong}\n"}}


def file_digest(dice: Dice) -> Values:
    names, marker = dice.nouns(6), dice.text(6)
    texts = [lines([f"build {marker if i == 0 else dice.text(6)}", dice.text(40)]) for i in range(6)]
    files = dict(sorted((f"builds/{name}.txt", text) for name, text in zip(names, texts, strict=True)))
    digests = (hashlib.sha256(text.encode()).hexdigest() for text in (texts[0], texts[0].strip()))
    return {"files": files, "marker": marker} | written(*digests)


def log_totals(dice: Dice) -> Values:
    routes, slow = dice.nouns(4 * dice.level), dice.between(100, 600)
    rows = [(dice.pick(routes), dice.pick([200, 404, 500, 503]), dice.between(5, 999)) for _ in range(90 * dice.level)]
    days = 3 * dice.level
    files = {f"logs/day-{i + 1}.log": lines(f"GET /{r} {s} {ms}ms" for r, s, ms in rows[i::days]) for i in range(days)}
    times = [ms for route, status, ms in rows if route == routes[0] and status >= 500]
    return {"files": files, "route": routes[0], "slow": slow} | written(sum(t for t in times if t > slow), sum(times))


def run_program(dice: Dice) -> Values:
    name, salt, rounds = dice.names(1)[0], dice.text(12), dice.between(1000, 3000)
    codes = (hashlib.pbkdf2_hmac("sha256", name.encode(), salt.encode(), n).hex()[:12] for n in (rounds, 1))
    return {"name": name, "salt": salt, "rounds": rounds} | written(*codes)


def unwrap(dice: Dice) -> Values:
    encoders = {"base64": base64.b64encode, "base32": base64.b32encode, "hex": base64.b16encode}
    name, message = dice.names(1)[0], " ".join(dice.nouns(4))
    layers = [message]
    for encoding in [*dice.shuffled(list(encoders)), *(dice.pick(list(encoders)) for _ in range(dice.level - 1))]:
        layers.append(f"{encoding}:{encoders[encoding](layers[-1].encode()).decode()}")
    return {"name": name, "files": {f"inbox/{name}.txt": layers[-1] + "\n"}} | written(message, layers[1])


def sort_files(dice: Dice) -> Values:
    folder, field, *names = dice.nouns(2 + 7 * dice.level)
    owners, files, right, wrong = dice.nouns(3), {}, {}, {}
    for name in names:
        owner, draft = dice.pick(owners), dice.between(0, 3) == 0
        text = lines([f"{field}: {owner}", f"state: {'draft' if draft else 'final'}"])
        files[f"{folder}/{name}.txt"] = wrong[f"{folder}/{owner}/{name}.txt"] = text
        right[f"{folder}/{name}.txt" if draft else f"{folder}/{owner}/{name}.txt"] = text
    return {"folder": folder, "field": field, "files": files, "right": right, "wrong": wrong}


def remove_copies(dice: Dice) -> Values:
    folder, stem = dice.names(1)[0], dice.text(30)
    files = {f"{folder}/{name}.txt": f"{stem}{dice.pick('01lIO')}{stem}\n" for name in sorted(dice.nouns(10))}
    first, copies = {text: name for name, text in reversed(files.items())}, Counter(files.values())
    right = {name: text for name, text in files.items() if first[text] == name}
    wrong = {name: text for name, text in files.items() if copies[text] == 1}
    return {"folder": folder, "files": files, "right": right, "wrong": wrong}


def query_database(dice: Dice) -> Values:
    table, *groups = dice.nouns(5)
    rows = [(dice.pick(groups), dice.between(1, 500)) for _ in range(40)]
    bonus, floor = dice.between(5, 90), dice.between(100, 300)
    after = [(group, amount + bonus * (group == groups[0])) for group, amount in rows]
    totals = (sum(amount for _, amount in state if amount >= floor) for state in (after, rows))
    return {"table": table, "rows": listed(rows), "group": groups[0], "bonus": bonus, "floor": floor} | written(*totals)


def as_changes(values: Values) -> Values:
    gone = {name: None for name in values["files"] if name.startswith(values["folder"] + "/")}
    return values | {"solution": gone | values["right"], "mistaken": gone | values["wrong"]}


FAMILIES = (file_digest, sort_files, log_totals, run_program, remove_copies, unwrap, query_database)
CATEGORY = Category("tools", FAMILIES, as_changes, scalable=(log_totals, sort_files, unwrap))
