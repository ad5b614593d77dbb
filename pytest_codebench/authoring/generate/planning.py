"""Plans for a change to a repository, graded on the files that they name and on their order."""

import json
from itertools import pairwise

from .dice import Dice
from .family import Category, Values, lines, title
from .modules import Modules, path, paths


def plan_rename(dice: Dice) -> Values:
    web = Modules(dice)
    target = dice.pick(web.names[:4])
    users = [target, *web.importers(target)]
    return web.values(target=target, right=paths(users), wrong=paths(users + web.mentioners(target)))


def plan_port(dice: Dice) -> Values:
    web = Modules(dice)
    needed = web.loaded_by(web.names[-1])
    order = [[path(first), path(name)] for name in needed for first in web.imports[name]]
    right = [path(name) for name in needed]
    return web.values(top=needed[-1], order=order, right=right, wrong=right[::-1])


def plan_removal(dice: Dice) -> Values:
    web = Modules(dice)
    entries = [name for name in web.names if not web.importers(name)]
    target = max(entries, key=lambda entry: len(web.loaded_by(entry)))
    kept = web.loaded_by(*(entry for entry in entries if entry != target))
    unused = [name for name in web.names if name not in kept]
    return web.values(target=target, right=paths(unused), wrong=paths(web.loaded_by(target)))


def plan_prop(dice: Dice) -> Values:
    names = [title(name) for name in dice.names(9 * dice.level)]
    parents = {name: dice.pick(names[max(i - 3, 0) : i]) for i, name in enumerate(names) if i}
    files, chain = {}, [names[-1]]
    for name in sorted(names):
        children = [child for child in names[1:] if parents[child] == name]
        head = lines(f'import {{ {child} }} from "./{child}.jsx";' for child in children)
        body = f"export function {name}() {{\n  return <div>{''.join(f'<{c} />' for c in children)}</div>;\n}}\n"
        files[f"src/components/{name}.jsx"] = f"{head}\n{body}".lstrip()
    while chain[0] in parents:
        chain.insert(0, parents[chain[0]])
    right = [f"src/components/{name}.jsx" for name in chain]
    asked = {"files": files, "top": names[0], "leaf": names[-1], "order": [list(pair) for pair in pairwise(right)]}
    return asked | {"right": right, "wrong": [right[0], right[-1]]}


def plan_injection(dice: Dice) -> Values:
    user, used = dice.nouns(2)
    imported, exported = dice.pick([(False, False), (False, True), (True, False)])
    service, modules = f"src/{user}/{user}.service.ts", {user: imported, used: exported}
    return {
        "user": user,
        "User": title(user),
        "used": used,
        "Used": title(used),
        "import_line": f'import {{ {title(used)}Module }} from "../{used}/{used}.module.js";\n' if imported else "",
        "imports": f"{title(used)}Module" if imported else "",
        "exports": f"{title(used)}Service" if exported else "",
        "right": [service, *(f"src/{name}/{name}.module.ts" for name, ready in modules.items() if not ready)],
        "wrong": [service],
    }


def plan_client_boundary(dice: Dice) -> Values:
    names, files = [title(name) for name in dice.names(7 * dice.level)], {}
    # Whether each has state, and whether it is marked already.
    traits = [(True, False), (True, True), *((dice.pick([True, False]), dice.between(0, 3) == 0) for _ in names[2:])]
    for name, (stateful, marked) in zip(names, traits, strict=True):
        head = '"use client";\n\n' * marked + 'import { useState } from "react";\n\n' * stateful
        count = "[count] = useState(0)" if stateful else "count = 0"
        body = f"export function {name}() {{\n  const {count};\n  return <p>{{count}}</p>;\n}}\n"
        files[f"src/components/{name}.jsx"] = head + body
    return {
        "files": dict(sorted(files.items())),
        "page": "/".join(dice.nouns(2)),
        "imports": lines(f'import {{ {name} }} from "../../../components/{name}.jsx";' for name in sorted(names)),
        "children": "".join(f"<{name} />" for name in sorted(names)),
        "right": [file for file, trait in zip(files, traits, strict=True) if trait == (True, False)],
        "wrong": [file for file, (stateful, _) in zip(files, traits, strict=True) if stateful],
    }


def as_plans(values: Values) -> Values:
    plans = {key: [{"file": file, "action": values["action"]} for file in values[key]] for key in ("right", "wrong")}
    return {"order": []} | values | {f"{key}_plan": json.dumps({"steps": steps}) for key, steps in plans.items()}


CATEGORY = Category(
    "planning",
    (plan_rename, plan_prop, plan_port, plan_injection, plan_removal, plan_client_boundary),
    as_plans,
    scalable=(plan_port, plan_prop, plan_removal, plan_client_boundary, plan_rename),
)
