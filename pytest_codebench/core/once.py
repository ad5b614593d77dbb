"""Slow answers that many threads want."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from .errors import TrialError, UsageError

T = TypeVar("T")


class Once:
    """Works out each key's value once. Only those who ask for that key wait, and all of them get its error."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, find: Callable[[], T]) -> T:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                try:
                    self._values[key] = find()
                except (TrialError, UsageError) as error:
                    self._values[key] = error
        value: T = self._values[key]
        if isinstance(value, TrialError | UsageError):
            raise value.with_traceback(None)
        return value
