"""Questions whose answer joins facts from several files."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from .dice import Dice
from .family import Category, Values, lines, listed


def table(header: str, rows: Iterable[tuple[object, ...]]) -> str:
    return lines([header, *(",".join(map(str, row)) for row in rows)])


def revenue(dice: Dice) -> Values:
    line, other, *products = dice.nouns(2 + 6 * dice.level)
    prices = {product: dice.between(3, 90) for product in products}
    orders = [(101 + i, dice.pick(products), dice.between(1, 9)) for i in range(14 * dice.level)]
    refunded = sorted(dice.sample(range(101, 101 + len(orders)), 4 * dice.level))
    sales = {order: prices[product] * count for order, product, count in orders if product in products[::2]}
    catalogue = [(p, line if p in products[::2] else other, prices[p]) for p in sorted(products)]
    return {
        "line": line,
        "other": other,
        "refunded": listed(refunded),
        "products": table("product,line,unit_price", catalogue),
        "orders": table("order,product,quantity", orders),
        "right": sum(amount for order, amount in sales.items() if order not in refunded),
        "wrong": sum(sales.values()),
    }


def follow_notes(dice: Dice) -> Values:
    names, ports = dice.names(10 * dice.level), dice.sample(range(2000, 9999), 10 * dice.level)
    notes = {name: f"Listen on port {port}.\n" for name, port in zip(names, ports, strict=True)}
    last = dice.between(3, 5) * dice.level
    for old, new in [*pairwise(names[: last + 1]), *pairwise(names[last + 1 :])]:
        notes[old] += f"\nSuperseded by {new}.\n"
    notes[names[last]] += f"\nA proposal to supersede this by {names[-1]} was rejected.\n"
    files = {f"decisions/{name}.md": notes[name] for name in sorted(names)}
    return {"files": files, "start": names[0], "right": ports[last], "wrong": ports[-1]}


def resolve_version(dice: Dice) -> Values:
    versions = sorted(dice.sample([(minor, patch) for minor in range(6, 14) for patch in (0, 2, 9, 10, 11)], 12))
    low, ceiling = dice.between(0, 3), dice.between(8, 11)
    withdrawn = sorted(dice.sample(range(low + 1, 12), 3))
    names = [f"2.{minor}.{patch}" for minor, patch in versions]
    right = max(i for i in range(low, ceiling) if i not in withdrawn)
    texts = {"published": lines(sorted(names)), "withdrawn": listed(names[i] for i in withdrawn)}
    limits = {"name": dice.names(1)[0], "low": names[low], "ceiling": names[ceiling]}
    return texts | limits | {"right": names[right], "wrong": names[ceiling - 1]}


def who_is_paged(dice: Dice) -> Values:
    names, incident = dice.nouns(8), dice.between(1000, 9999)
    services, teams, pagers = names[:5], names[5:], dice.sample(range(100, 999), 12)
    owners = {service: dice.pick(teams) for service in services}
    incidents = [(incident + i, dice.pick(services), dice.between(1, 4)) for i in range(6)]
    rota = {(team, week): pagers.pop() for team in teams for week in range(1, 5)}
    number, service, week = dice.pick(incidents)
    moved, heir, since = dice.pick([service, *services[:1]]), dice.pick(teams), dice.between(1, 4)
    owner = heir if moved == service and week >= since else owners[service]
    return {
        "number": number,
        "moved": moved,
        "heir": heir,
        "since": since,
        "incidents": table("incident,service,week", incidents),
        "owners": table("service,team", owners.items()),
        "rota": table("team,week,pager", [(*key, pager) for key, pager in rota.items()]),
        "right": rota[owner, week],
        "wrong": rota[owners[service] if owner != owners[service] else heir, week],
    }


def bill_of_materials(dice: Dice) -> Values:
    names, count, files = dice.nouns(6 + 2 * dice.level), dice.between(2, 20), {}
    costs = dict(zip(names[:4], dice.numbers(4, 2, 30), strict=True))
    files["prices.csv"] = table("part,price", sorted(costs.items()))
    for name in names[4:]:
        parts = {part: dice.between(2, 4) for part in [list(costs)[-1], dice.pick(list(costs)[:-1])]}
        labour = dice.between(1, 25)
        costs[name] = labour + sum(costs[part] * number for part, number in parts.items())
        files[f"assemblies/{name}.txt"] = lines([*(f"{n} x {part}" for part, n in parts.items()), f"labour: {labour}"])
    asked = {"files": dict(sorted(files.items())), "top": names[-1], "count": count}
    return asked | {"right": count * costs[names[-1]], "wrong": count * (costs[names[-1]] - labour)}


def elapsed_time(dice: Dice) -> Values:
    hosts, jobs = dice.nouns(2), dice.names(4)
    offsets = dice.sample([-480, -210, 0, 60, 330, 345, 540], 2)
    starts = [datetime(2031, 3, 9) + timedelta(minutes=minutes) for minutes in sorted(dice.numbers(4, 0, 1400))]
    spans, asked = dice.numbers(4, 20, 900), dice.between(0, 3)
    files = {"hosts.csv": table("host,minutes_ahead_of_utc", zip(hosts, offsets, strict=True))}
    for host, offset, event, delays in zip(hosts, offsets, ["queued", "finished"], [[0] * 4, spans], strict=True):
        times = [start + timedelta(minutes=offset + delay) for start, delay in zip(starts, delays, strict=True)]
        entries = (f"{time.isoformat(' ', 'minutes')} {job} {event}" for time, job in zip(times, jobs, strict=True))
        files[f"logs/{host}.log"] = lines(sorted(entries))
    return {"files": files, "job": jobs[asked], "right": spans[asked], "wrong": spans[asked] + offsets[1] - offsets[0]}


CATEGORY = Category(
    "multistep",
    (revenue, follow_notes, resolve_version, who_is_paged, bill_of_materials, elapsed_time),
    scalable=(revenue, follow_notes, bill_of_materials),
)
