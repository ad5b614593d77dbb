"""The five caches as one table of items, with the driver's settings and listener."""

import contextlib
import copy
from dataclasses import dataclass


class Undo(Exception):
    pass


@dataclass
class Item:
    value: int
    born: int
    stored: int = 0
    used: int = 0
    uses: int = 0
    expires: float = float("inf")
    pins: int = 0


def size_of(items):
    return sum(item.value % 4 + 1 for item in items)


class Model:
    def __init__(self, kind, listens):
        self.kind, self.listens = kind, listens
        self.items, self.maxsize, self.waiting = {}, 12, []
        self.now, self.ticks, self.blocks, self.heard = 0, 0, 0, []

    def take(self, wait, name, *arguments):
        self.now += wait
        try:
            try:
                if name != "atomic":
                    self.expire()
                return getattr(self, name)(*arguments)
            finally:
                self._tell()
        except OSError as error:
            return f"OSError {error}"
        except (KeyError, ValueError, Undo) as error:
            return type(error).__name__

    def _tell(self):
        errors = []
        while self.listens and self.waiting and not self.blocks:
            key, value, reason = event = self.waiting.pop(0)
            self.heard.append(event)
            if reason != "replaced" and key == "y":
                self.expire()
                with contextlib.suppress(ValueError):
                    self.setitem("a", value + 1)
                self.heard.append("stored")
            if key == "z":
                errors.append(OSError(value))
        if errors:
            raise errors[0]

    def _remove(self, key, reason):
        self.waiting.append([key, self.items.pop(key).value, reason])
        return self.waiting[-1][:2]

    def _rank(self, key):
        item = self.items[key]
        return {"FIFOCache": item.stored, "LFUCache": (item.uses, item.born)}.get(self.kind, item.used)

    def _fit(self, room, spared=None):
        others = [key for key in self.items if key != spared]
        if size_of(self.items[key] for key in others if self.items[key].pins) > room:
            raise ValueError
        while size_of(item for key, item in self.items.items() if key != spared) > room:
            self.popitem(spared)

    def expire(self):
        due = [(item.expires, item.stored, key) for key, item in self.items.items() if not item.pins]
        for _, _, key in sorted(each for each in due if each[0] <= self.now):
            self._remove(key, "expired")

    def popitem(self, spared=None):
        free = [key for key, item in self.items.items() if not item.pins and key != spared]
        if not free:
            raise KeyError
        return self._remove(min(free, key=self._rank), "evicted")

    def getitem(self, key):
        item, self.ticks = self.items[key], self.ticks + 1
        item.used, item.uses = self.ticks, item.uses + 1
        return item.value

    def setitem(self, key, value):
        life = {"TTLCache": 6, "TLRUCache": value % 9}.get(self.kind, float("inf"))
        if not life:
            return
        self._fit(self.maxsize - (value % 4 + 1), key)
        if key in self.items:
            self.waiting.append([key, self.items[key].value, "replaced"])
        item = self.items.setdefault(key, Item(value, self.ticks))
        item.value, item.stored, item.expires = value, self.ticks, self.now + life
        self.getitem(key)

    def delitem(self, key):
        self._remove(key, "deleted")

    def contains(self, key):
        return key in self.items

    def get(self, key):
        return self.getitem(key) if key in self.items else None

    def pop(self, key):
        return self._remove(key, "deleted")[1]

    def setdefault(self, key, value):
        return self.getitem(key) if key in self.items else self.setitem(key, value) or value

    def update(self, pairs):
        for key, value in pairs:
            self.setitem(key, value)

    def clear(self):
        with contextlib.suppress(KeyError):
            while True:
                self.popitem()

    def pin(self, key):
        self.items[key].pins += 1

    def unpin(self, key):
        if not self.items[key].pins:
            raise ValueError
        self.items[key].pins -= 1
        self.expire()

    def resize(self, maxsize):
        self._fit(maxsize)
        self.maxsize = maxsize

    def look(self):
        self._tell()
        return [len(self.items), size_of(self.items.values()), self.maxsize, sorted(self.items)]

    def reload(self):
        pass

    def atomic(self, steps, fails):
        before = copy.deepcopy((self.items, self.maxsize, self.waiting))
        self.blocks += 1
        outcomes = [self.take(*step) for step in steps]
        self.blocks -= 1
        if fails:
            self.items, self.maxsize, self.waiting = before
            raise Undo
        return outcomes
