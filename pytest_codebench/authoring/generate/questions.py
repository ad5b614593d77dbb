"""Questions about a repository."""

from .dice import Dice
from .family import Category, Values, lines, listed, title
from .modules import PROJECTS, Modules, paths


def importers(dice: Dice) -> Values:
    web = Modules(dice)
    target = dice.pick([name for name in web.names if web.importers(name)])
    found = web.importers(target)
    return web.values(target=target, right=listed(paths(found)), wrong=listed(paths(found + web.mentioners(target))))


def loaded_modules(dice: Dice) -> Values:
    web = Modules(dice)
    top = web.names[-1]
    return web.values(top=top, right=listed(paths(web.loaded_by(top)[:-1])), wrong=listed(paths(web.imports[top])))


def return_value(dice: Dice) -> Values:
    web, value = Modules(dice, 7), dice.between(1, 99)
    top = web.names[-1]
    return web.values(top=top, value=value, right=web.result(top, value), wrong=value + web.offsets[top])


def layered_setting(dice: Dice) -> Values:
    keys, stage = dice.names(4), dice.pick(["staging", "production"])
    layers = {
        name: {key: dice.between(10, 999) for key in dice.sample(keys, 4 if name == "base" else 2)}
        for name in ("base", "staging", "production", "region")
    }
    order, key = dice.shuffled(["layers[stage]", "region"]), dice.pick(keys)
    first, last = (layers[name if name == "region" else stage] for name in order)
    texts = {name: listed(f"{k}: {v}" for k, v in layer.items()) for name, layer in layers.items()}
    asked = {"project": dice.pick(PROJECTS), "key": key, "stage": stage, "first": order[0], "last": order[1]}
    return texts | asked | {"right": (layers["base"] | first | last)[key], "wrong": layers["base"][key]}


def express_route(dice: Dice) -> Values:
    mount, a, b, c = dice.nouns(4)
    patterns = dice.shuffled([f"/{a}/{b}", f"/{a}/:id", f"/:kind/{b}", f"/{c}/:id", f"/{a}", "/:kind/:id/edit"])
    routes = list(zip(["get"] * 6 + ["post"] * 2, patterns + patterns[:2], dice.names(8), strict=True))
    routes = dice.shuffled(routes)
    matching = {p: h for verb, p, h in routes if verb == "get" and p in (f"/{a}/{b}", f"/{a}/:id", f"/:kind/{b}")}
    return {
        "mount": mount,
        "url": f"/v2/{mount}/{a}/{b}",
        "handlers": lines(f'const {h} = (req, res) => res.json({{ from: "{h}" }});' for *_, h in sorted(routes)),
        "routes": lines(f'router.{verb}("{pattern}", {handler});' for verb, pattern, handler in routes),
        "right": next(iter(matching.values())),
        "wrong": matching[f"/{a}/{b}"],
    }


def next_page(dice: Dice) -> Values:
    top, leaf, other, *groups = dice.nouns(6)
    by_precedence = [f"{top}/{leaf}", f"{top}/[id]", f"{top}/[...rest]"][dice.between(0, 2) :]
    routes = [*by_precedence, f"{top}/{other}", top, f"_{top}/{leaf}", f"{other}/{leaf}"]
    pages = [f"src/app/({dice.pick(groups)})/{route}/page.jsx" for route in routes]
    files = dict.fromkeys(sorted(pages), "export default function Page() {\n  return <p>Coming soon</p>;\n}\n")
    return {"files": files, "url": f"/{top}/{leaf}", "right": pages[0], "wrong": pages[-2]}


def nest_path(dice: Dice) -> Values:
    (prefix, name, base, *routes), methods = dice.nouns(7), dice.names(4)
    members = [f'\n  @Get("{r}")\n  {m}() {{\n    return [];\n  }}' for r, m in zip(routes, methods, strict=True)]
    asked = {"prefix": prefix, "name": name, "Name": title(name), "base": base, "method": methods[0]}
    answers = {"right": f"/{prefix}/{base}/{routes[0]}", "wrong": f"/{base}/{routes[0]}"}
    return asked | answers | {"members": "\n".join(dice.shuffled(members))}


def react_prop(dice: Dice) -> Values:
    names, files = [title(name) for name in dice.names(5 * dice.level)], {}
    defaults = dice.numbers(len(names), 10, 99)
    size = defaults[0]
    for name, child, default, inherited in zip(names, names[1:], defaults, defaults[1:], strict=False):
        step = dice.between(1, 9)
        passed = [(" size={size}", size), (f" size={{size + {step}}}", size + step)]
        # Where the prop is left out, all above it stops mattering, so that happens only near the top.
        prop, size = dice.pick([("", inherited), *passed] if name in names[:4] else passed)
        body = f"export function {name}({{ size = {default} }}) {{\n  return <{child}{prop} />;\n}}\n"
        files[f"src/components/{name}.jsx"] = f'import {{ {child} }} from "./{child}.jsx";\n\n{body}'
    leaf = {"leaf": names[-1], "default": defaults[-1]}
    return leaf | {"files": dict(sorted(files.items())), "top": names[0], "right": size, "wrong": defaults[-1]}


CATEGORY = Category(
    "questions",
    (importers, express_route, return_value, next_page, layered_setting, nest_path, loaded_modules, react_prop),
    scalable=(return_value, loaded_modules, react_prop, importers),
)
