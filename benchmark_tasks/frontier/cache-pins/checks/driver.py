import contextlib
import operator
import pickle

import cachetools

now = 0


def clock():
    return now


def size_of(value):
    return value % 4 + 1


def time_to_use(key, value, time):
    return time + value % 9


class Undo(Exception):
    pass


def new_cache(kind):
    options = {"TTLCache": {"ttl": 6, "timer": clock}, "TLRUCache": {"ttu": time_to_use, "timer": clock}}
    return getattr(cachetools, kind)(12, getsizeof=size_of, **options.get(kind, {}))


class Session:
    def __init__(self, kind, listens):
        self.cache, self.heard = new_cache(kind), []
        if listens:
            self.cache.listener = self.listen

    def listen(self, key, value, reason):
        self.heard.append([key, value, reason])
        if reason != "replaced" and key == "y":
            with contextlib.suppress(ValueError):
                self.cache["a"] = value + 1
            self.heard.append("stored")
        if key == "z":
            raise OSError(value)

    def take(self, wait, name, *arguments):
        global now
        now += wait
        try:
            return getattr(self, name)(*arguments) if hasattr(self, name) else self.plain(name, *arguments)
        except OSError as error:
            return f"OSError {error}"
        except (KeyError, ValueError, Undo) as error:
            return type(error).__name__

    def plain(self, name, *arguments):
        if name in ("getitem", "setitem", "delitem", "contains"):
            return getattr(operator, name)(self.cache, *arguments)
        return getattr(self.cache, name)(*arguments)

    def look(self):
        len(self.cache)  # The listener may store something when it hears what has expired.
        return [len(self.cache), self.cache.currsize, self.cache.maxsize, sorted(self.cache)]

    def atomic(self, steps, fails):
        with self.cache.atomic():
            outcomes = [self.take(*step) for step in steps]
            if fails:
                raise Undo
        return outcomes

    def reload(self):
        self.cache = pickle.loads(pickle.dumps(self.cache))


def run(steps, kind, listens):
    global now
    now, session, outcomes = 0, Session(kind, listens), []
    for step in steps:
        outcomes.append([session.take(*step), session.heard])
        session.heard = []
    return outcomes


def seen_by_a_subclass(kind):
    seen = []

    class Watching(getattr(cachetools, kind)):
        def popitem(self):
            seen.append(super().popitem())
            return seen[-1]

    cache = Watching(2, *{"TTLCache": [6, clock], "TLRUCache": [time_to_use, clock]}.get(kind, []))
    cache.update(a=1, b=2, c=3)
    cache.clear()
    return seen
