"""Seeded rules, against a model that lists many periods and sorts what they hold."""

import random
from calendar import monthrange
from datetime import datetime, timedelta

import pytest

STEPS = {"DAILY": timedelta(days=1), "HOURLY": timedelta(hours=1), "MINUTELY": timedelta(minutes=1)}


def day_of(year, month, number, skip):
    first, length = datetime(year, month, 1), monthrange(year, month)[1]
    offset = number - 1 if number > 0 else length + number
    if 0 <= offset < length:
        return first + timedelta(days=offset)
    moves = {"backward": length - 1, "forward": length} if number > 0 else {"backward": -1, "forward": 0}
    return first + timedelta(days=moves[skip]) if skip in moves else None


def period(rule, start, index):
    if rule["freq"] in STEPS:
        return [start + index * STEPS[rule["freq"]]]
    if rule["freq"] == "MONTHLY":
        year, month = divmod(12 * start.year + start.month - 1 + index, 12)
        months = {month + 1}.intersection(rule.get("bymonth", range(1, 13)))
    else:
        year, months = start.year + index, rule.get("bymonth", range(1, 13) if "bymonthday" in rule else [start.month])
    numbers = rule.get("bymonthday", [start.day])
    days = {day_of(year, month, number, rule.get("skip")) for month in months for number in numbers} - {None}
    days = [day for day in days if day.weekday() in rule.get("byweekday", range(7))]
    hours = rule.get("byhour", [start.hour])
    times = sorted(day.replace(hour=hour, minute=start.minute) for day in days for hour in hours)
    if "bysetpos" in rule:
        return [times[place - (place > 0)] for place in rule["bysetpos"] if abs(place) <= len(times)]
    return times


def occurrences(rule):
    start, gap = datetime.fromisoformat(rule["dtstart"]), timedelta(minutes=rule.get("gap_minutes", 0))
    times = set()
    for index in range(48):
        for time in period(rule, start, index * rule["interval"]):
            missing = timedelta(0) <= time - datetime(time.year, 3, 1, 2) < gap
            if time >= start and not (missing and rule.get("gap") == "omit"):
                times.add(time + gap if missing and rule.get("gap") == "shift" else time)

    def as_utc(time):
        summer = datetime(time.year, 3, 1, 2) <= time < datetime(time.year, 10, 1, 1) + gap
        return time + timedelta(hours=5) - gap * summer if gap else time

    until = datetime.fromisoformat(rule.get("until", "9999-01-01"))
    return [str(time) for time in sorted(times) if as_utc(time) <= until][: rule.get("count", 25)]


def by_month(dice, parts, **settings):
    start = datetime(dice.choice([2023, 2024]), dice.choice([1, 3, 8, 12]), dice.choice([1, 29, 30, 31]), 2, 15)
    choices = {
        "bymonthday": dice.sample([1, 28, 29, 30, 31, 31, -1, -30, -31, -31], dice.randint(2, 4)),
        "bymonth": [start.month, *dice.sample([2, 2, 3, 4, 11], 2)],
        "byweekday": dice.sample(range(7), 5),
        "byhour": [2, dice.choice([0, 3, 17])],
        "bysetpos": [dice.choice([1, -1]), dice.choice([2, -2, 3])],
    }
    rule = {"freq": dice.choice(["MONTHLY", "MONTHLY", "YEARLY"]), "dtstart": str(start), "count": 10}
    rule |= {"interval": dice.choice([1, 1, 2]), "skip": dice.choice(["backward", "forward"])}
    return rule | {name: choices[name] for name in parts} | settings


def by_clock(dice):
    freq, interval, lead = dice.choice(
        [("MINUTELY", 25, 100), ("MINUTELY", 20, 60), ("HOURLY", 1, 150), ("DAILY", 1, 0)]
    )
    start = datetime(2024, 3, 1, 2, 20) - timedelta(minutes=dice.choice([0, lead]))
    rule = {"freq": freq, "dtstart": str(start), "interval": interval, "count": dice.randint(1, 12)}
    return rule | {"gap": dice.choice(["omit", "shift"]), "gap_minutes": dice.choice([30, 60, 120])}


def ended(rule, dice):
    """The rule, ending at or just before one of its occurrences."""
    last = datetime.fromisoformat(dice.choice(occurrences(rule) or [rule["dtstart"]]))
    minutes = rule.get("gap_minutes", 0)
    until = last + timedelta(minutes=(300 - minutes if minutes else 0) - dice.choice([0, 0, 1]))
    return {name: value for name, value in rule.items() if name != "count"} | {"until": str(until)}


def compare(replay, make, view="times", count=20):
    dice = random.Random(view)
    rules = [make(dice) for _ in range(count)]
    rules = [rule for rule in rules if len(occurrences(rule)) == rule.get("count") or "until" in rule]
    replay([[view, rule] for rule in rules], list(map(occurrences, rules)))


@pytest.mark.parametrize(
    "parts",
    ["", "bymonthday", "bymonth bymonthday", "bymonthday byweekday", "bymonthday byhour bysetpos"],
    ids=["implied", "days", "months", "weekdays", "positions"],
)
def test_goal_skip(replay, parts):
    compare(replay, lambda dice: by_month(dice, parts.split()), count=50)


def test_goal_skip_until(replay):
    compare(replay, lambda dice: ended(by_month(dice, ["bymonthday", "byhour"]), dice), count=50)


def test_goal_gap(replay):
    compare(replay, by_clock)


def test_goal_gap_until(replay):
    compare(replay, lambda dice: ended(by_clock(dice), dice), count=50)


@pytest.mark.parametrize("view", ["times", "replaced", "set", "queries"])
def test_goal_skip_into_a_gap(replay, view):
    def make(dice):
        parts = dice.choice([["bymonthday"], ["bymonthday", "byhour", "bysetpos"], ["bymonthday", "byhour"]])
        return by_month(dice, parts, gap=dice.choice(["omit", "shift"]), gap_minutes=60, cache=view == "queries")

    compare(replay, make, view)


def test_goal_endless_and_unaffected_rules(replay):
    endless = {"freq": "MONTHLY", "dtstart": "2023-01-31", "interval": 1, "skip": "backward", "gap": "shift"}
    mondays = {"freq": "MONTHLY", "dtstart": "2023-01-31", "byweekday": [0], "count": 2, "skip": "forward"}
    seconds = {"freq": "SECONDLY", "dtstart": "2024-03-01 01:59:59", "gap": "omit", "gap_minutes": 30}
    after_the_gap = [f"2024-03-01 02:30:{second:02}" for second in range(24)]
    replay(
        [["times", endless], ["reset", endless], ["times", mondays], ["times", seconds]],
        [
            occurrences(endless),
            occurrences(endless | {"skip": "omit"}),
            ["2023-02-06 00:00:00", "2023-02-13 00:00:00"],
            [seconds["dtstart"], *after_the_gap],
        ],
    )


def test_goal_text(replay):
    compare(replay, lambda dice: by_month(dice, ["bymonthday"], gap="shift"), "reread")
    rule, start = {"freq": "MONTHLY", "dtstart": "2023-01-31"}, "DTSTART:20230131T000000\nRRULE:FREQ=MONTHLY"
    replay(
        [
            ["text", rule | {"skip": "forward", "gap": "omit", "byhour": [3]}],
            ["text", rule | {"skip": "omit", "gap": "shift"}],
            ["parse", "skip=backward;x-gap=keep;freq=monthly;count=2;rscale=gregorian"],
            ["parse", "RSCALE=GREGORIAN;FREQ=MONTHLY;COUNT=2;SKIP=OMIT"],
        ],
        [
            f"{start};BYHOUR=3;RSCALE=GREGORIAN;SKIP=FORWARD;X-GAP=OMIT",
            f"{start};X-GAP=SHIFT",
            ["2023-01-31 00:00:00", "2023-02-28 00:00:00"],
            ["2023-01-31 00:00:00", "2023-03-31 00:00:00"],
        ],
    )


def test_goal_refusals(replay):
    rule = {"freq": "YEARLY", "dtstart": "2023-01-31", "skip": "forward"}
    changes = [{"skip": "later"}, {"gap": "drop"}, {"freq": "WEEKLY"}, {"byyearday": [1]}, {"byweekno": [1]}]
    changes += [{"byeaster": 0}, {"nth": 2}]
    texts = ["SKIP=FORWARD", "SKIP=OMIT", "RSCALE=HEBREW", "RSCALE=GREGORIAN;SKIP=YES", "X-GAP=NO"]
    steps = [["text", rule | change] for change in changes] + [["parse", f"FREQ=YEARLY;{text}"] for text in texts]
    replay(steps, ["ValueError"] * len(steps))


def test_other_rules_are_unchanged(replay):
    def without(name, rule):
        return {key: value for key, value in rule.items() if key != name}

    compare(replay, lambda dice: without("skip", by_month(dice, ["bymonthday", "byhour", "bysetpos"])), "reread")
    compare(replay, lambda dice: without("gap", by_clock(dice)), "replaced")
    rule = {"freq": "WEEKLY", "dtstart": "2023-01-31", "count": 2}
    replay([["text", rule]], ["DTSTART:20230131T000000\nRRULE:FREQ=WEEKLY;COUNT=2"])
