"""What surrounds a cache's calls: expiry before the outermost one, the listener after it, and atomic blocks."""

import contextlib
import copy
import functools

CALLS = """__getitem__ __setitem__ __delitem__ __contains__ __len__ get pop setdefault update popitem clear pin unpin
resize expire"""
REASONS = {"popitem": "evicted", "expire": "expired"}


class Calls:
    listener = None
    _reason = "deleted"
    _in_call = False
    _holds = 0

    def pin(self, key):
        if key not in self:
            raise KeyError(key)
        self._pins[key] += 1

    def unpin(self, key):
        if key not in self:
            raise KeyError(key)
        if not self._pins[key]:
            raise ValueError("the item has no pins")
        self._pins[key] -= 1
        self._expire()

    @contextlib.contextmanager
    def atomic(self):
        state = {name: copy.copy(part) if isinstance(part, dict | list) else part for name, part in vars(self).items()}
        slots = [(node, name, getattr(node, name)) for node in self._nodes() for name in node.__slots__]
        with self._holding_events():
            try:
                yield
            except BaseException:
                vars(self).update(state, _holds=self._holds)
                for node, name, value in slots:
                    setattr(node, name, value)
                raise

    def _nodes(self):
        """The objects that the cache changes in place."""
        return []

    def _expire(self):
        if hasattr(self, "expire"):
            self.expire()

    def _unpinned(self, keys):
        return (key for key in keys if not self._pins[key])

    @contextlib.contextmanager
    def _holding_events(self):
        self._holds += 1
        errors = []
        try:
            yield
        finally:
            while self._holds == 1 and self._events:
                event = self._events.pop(0)
                try:
                    if self.listener:
                        self.listener(*event)
                except Exception as error:
                    errors.append(error)
            self._holds -= 1
            if errors:
                raise errors[0]


def as_call(method, name):
    @functools.wraps(method)
    def call(self, *args, **kwargs):
        with self._holding_events(), getattr(self, "timer", contextlib.nullcontext()):
            before = self._in_call, self._reason
            self._in_call, self._reason = True, REASONS.get(name, self._reason)
            try:
                if not before[0] and name != "expire":
                    self._expire()
                return method(self, *args, **kwargs)
            finally:
                self._in_call, self._reason = before

    return call


def with_calls(cls):
    for name in CALLS.split():
        if hasattr(cls, name):
            setattr(cls, name, as_call(getattr(cls, name), name))
    return cls
