"""Puzzles that need no file."""

from datetime import date, timedelta
from itertools import combinations, permutations

from .dice import Dice
from .family import Category, Values, lines, listed


def critical_path(dice: Dice) -> Values:
    ends: dict[str, int] = {}
    facts, total = [], 0
    for job in dice.nouns(8 * dice.level):
        needs, minutes = dice.sample(list(ends)[-8:], dice.between(1, 2)), dice.between(3, 40)
        ends[job], total = minutes + max((ends[need] for need in needs), default=0), total + minutes
        facts.append(f"- {job} takes {minutes} minutes and waits for: {listed(needs) or 'nothing'}")
    return {"facts": lines(dice.shuffled(facts)), "right": max(ends.values()), "wrong": total}


def deploy_order(dice: Dice) -> Values:
    order = dice.nouns(5)
    fitting, facts = list(permutations(order)), []
    for a, b in dice.shuffled(list(combinations(order, 2))):
        gap = order.index(b) - order.index(a)
        if dice.between(0, 2) and gap > 1:
            fact = f"- the positions of {' and '.join(sorted([a, b]))} differ by {gap}"
            left = [other for other in fitting if abs(other.index(b) - other.index(a)) == gap]
        else:
            fact, left = f"- {a} is somewhere before {b}", [o for o in fitting if o.index(a) < o.index(b)]
        if len(left) < len(fitting):
            facts.append(fact)
        fitting = left
    # Every neighbouring pair gives a "before" fact, so one order is left.
    return {"names": listed(sorted(order)), "facts": lines(facts), "right": listed(order), "wrong": listed(order[::-1])}


def working_days(dice: Dice) -> Values:
    start, count = date(2030, 1, 1) + timedelta(dice.between(0, 3000)), dice.between(12, 45) * dice.level
    days = [start + timedelta(offset) for offset in range(1, 90 * dice.level)]
    holidays = sorted(dice.sample(days[: 25 * dice.level], 3 * dice.level))
    weekdays = [day for day in days if day.weekday() < 5]
    right = [day for day in weekdays if day not in holidays][count - 1]
    weekday = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"][start.weekday()]
    asked = {"start": start, "weekday": weekday, "count": count, "holidays": listed(holidays)}
    return asked | {"right": right, "wrong": weekdays[count - 1]}


def trace_loop(dice: Dice) -> Values:
    a, b, factor, rounds = *dice.numbers(2, 1, 50), dice.between(2, 7), dice.between(5, 9) * dice.level
    asked, before = {"a": a, "b": b, "factor": factor, "rounds": rounds}, a
    for i in range(rounds):
        before = a
        a, b = (b + i, a) if a % 2 else (a // 2 + b, (b * factor) % 101)
    return asked | {"right": a, "wrong": before}


def best_load(dice: Dice) -> Values:
    count = 7 * dice.level
    jobs = list(zip(dice.numbers(count, 2, 15), dice.numbers(count, 5, 60), strict=True))
    room = dice.between(18, 30) * dice.level
    best = [0] * (room + 1)  # For each amount of memory.
    for gb, worth in jobs:
        best = [max(old, best[size - gb] + worth) if size >= gb else old for size, old in enumerate(best)]
    free, greedy = room, 0
    for gb, worth in sorted(jobs, key=lambda job: -job[1]):
        free, greedy = (free - gb, greedy + worth) if gb <= free else (free, greedy)
    facts = lines(f"- {gb} GB, worth {worth}" for gb, worth in jobs)
    return {"facts": facts, "room": room, "right": best[room], "wrong": greedy}


def count_multiples(dice: Dice) -> Values:
    (a, b, c), low, high = dice.sample(range(3, 16), 3), dice.between(20, 300), dice.between(900, 4000)
    allowed = [n for n in range(low, high + 1) if n % c]
    right, wrong = sum(n % a == 0 or n % b == 0 for n in allowed), sum((n % a == 0) + (n % b == 0) for n in allowed)
    return {"a": a, "b": b, "c": c, "low": low, "high": high, "right": right, "wrong": wrong}


def faulty_monitors(dice: Dice) -> Values:
    names = dice.nouns(6)
    faulty, facts = dice.sample(names, dice.between(2, 4)), []
    worlds = [world for size in range(7) for world in combinations(names, size)]
    while len(worlds) > 1:
        speaker, a, b = dice.sample(names, 3)
        claim = ((a in faulty) == (b in faulty)) != (speaker in faulty)
        left = [world for world in worlds if (((a in world) == (b in world)) == claim) != (speaker in world)]
        state = "the same state" if claim else "different states"
        if len(left) < len(worlds):
            facts.append(f"- {speaker} reports that {a} and {b} are in {state}")
        worlds = left
    sound = sorted(name for name in names if name not in faulty)
    return {"facts": lines(facts), "right": listed(sorted(faulty)), "wrong": listed(sound)}


CATEGORY = Category(
    "reasoning",
    (critical_path, deploy_order, working_days, trace_loop, best_load, count_multiples, faulty_monitors),
    scalable=(critical_path, trace_loop, best_load, working_days),
)
