from datetime import UTC, datetime, timedelta
from itertools import islice

from dateutil import rrule, tz
from dateutil.relativedelta import relativedelta


def zone(gap_minutes):
    """Five hours west. The clocks go forward at 02:00 on 1 March."""
    start, end = relativedelta(hours=2, month=3, day=1), relativedelta(hours=1, month=10, day=1)
    return tz.tzrange("STD", -18000, "DST", -18000 + 60 * gap_minutes, start, end) if gap_minutes else None


def rule_of(freq, dtstart, gap_minutes=0, until=None, nth=None, **options):
    if until:
        options["until"] = datetime.fromisoformat(until).replace(tzinfo=UTC if gap_minutes else None)
    if nth:
        options["byweekday"] = rrule.MO(nth)
    start = datetime.fromisoformat(dtstart).replace(tzinfo=zone(gap_minutes))
    return rrule.rrule(getattr(rrule, freq), start, **options)


def texts(times):
    return [str(time.replace(tzinfo=None)) for time in islice(times, 25)]


def through_a_set(rule):
    both = rrule.rruleset(cache=True)
    both.rrule(rule)
    both.rrule(rule.replace(cache=True))
    return both


def by_queries(rule):
    times = [rule[index] for index in range(rule.count())][:25]
    if times:
        assert times[-1] in rule and rule.before(times[0]) is None
        assert rule.after(times[0] - timedelta(days=1)) == times[0]
        return rule.between(times[0], times[-1], inc=True)
    return times


VIEWS = {
    "times": texts,
    "replaced": lambda rule: texts(rule.replace(wkst=2)),
    "reset": lambda rule: texts(rule.replace(skip="omit", gap="keep")),
    "set": lambda rule: texts(through_a_set(rule)),
    "queries": lambda rule: texts(by_queries(rule)),
    "reread": lambda rule: texts(rrule.rrulestr(str(rule))),
    "text": str,
}


def outcome(view, rule):
    try:
        if view == "parse":
            return texts(rrule.rrulestr(rule, dtstart=datetime(2023, 1, 31)))
        return VIEWS[view](rule_of(**rule))
    except ValueError:
        return "ValueError"


def run(steps):
    return [outcome(*step) for step in steps]
