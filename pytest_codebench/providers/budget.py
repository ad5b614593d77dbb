"""Caps on what a whole run may spend, kept in a ledger that all its processes append to."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.clock import Clock
from ..core.errors import TrialError
from ..core.storage import locked, write_file
from ..core.usage import Usage

SHORTEST_REPLY = 128


class Spend(NamedTuple):
    cost: float = 0.0
    requests: int = 0
    tokens: int = 0

    def plus(self, *others: "Spend") -> "Spend":
        return Spend._make(map(sum, zip(self, *others, strict=True)))


@dataclass(frozen=True)
class Caps:
    cost: float | None = None
    requests: int | None = None
    tokens: int | None = None

    def __bool__(self) -> bool:
        return (self.cost, self.requests, self.tokens) != (None, None, None)

    def passed_by(self, spend: Spend) -> str | None:
        """The option that this much would break."""
        caps = {"--max-cost": self.cost, "--max-requests": self.requests, "--max-total-tokens": self.tokens}
        pairs = zip(caps.items(), spend, strict=True)
        return next((option for (option, cap), amount in pairs if cap is not None and amount > cap), None)


class UsedUp(TrialError):
    """`usage` is that of a last reply, which had to be too short to use."""

    def __init__(self, option: str, usage: Usage | None = None) -> None:
        super().__init__("budget", f"{option} leaves no room for another request. Raise it, and go on with --resume.")
        self.usage = usage


class Reservation(NamedTuple):
    id: str
    held: Spend
    max_tokens: int
    """The longest reply that was paid for."""
    shortened_by: str
    """The option that made it less than was asked for, if any."""


class Budget:
    """A request is entered before it is sent, so whatever kills us, what may have been spent stays spent."""

    def __init__(self, caps: Caps | None = None, folder: Path | None = None, *, alone: bool = False) -> None:
        """`alone` says that no other process uses the ledger, which saves a file lock for each request."""
        self.caps, self._is_shared = caps or Caps(), bool(folder) and not alone
        self.folder = folder
        self._settled = Spend()
        self._billed: list[Sequence[float | None]] = []
        self._held: dict[str, Spend] = {}
        self._stops: dict[str, str] = {}
        self._offset = 0
        self._lock = threading.RLock()

    def begin(self) -> None:
        """Start a pytest run on this ledger: providers get a new chance, and what a dead run held counts as spent."""
        if self.folder is None or (self.folder / "budget.jsonl").exists():
            self._enter({"begin": True})

    def spent(self) -> Spend:
        """With what is held for requests in flight."""
        with self._lock:
            self._catch_up()
            return self._settled.plus(*self._held.values())

    def billed(self) -> list[Sequence[float | None]]:
        """What the provider counted for each reply, as the values of a Usage."""
        with self._lock:
            self._catch_up()
            return list(self._billed)

    def charge(self, spend: Spend, billed: Usage | None = None) -> None:
        """Enter what was spent on another ledger, such as a shard's."""
        self.release("", spend, billed)

    def reserve(self, quote: Callable[[int], Spend], max_tokens: int, clock: Clock) -> Reservation:
        """Hold the most that a request can cost; `quote` gives that for a reply of so many tokens.

        Waits while requests in flight hold the room. Near the cap it grants a shorter reply, and then raises.
        """
        if not self.caps:
            return Reservation(self.hold(held := Spend(requests=1)) or "", held, max_tokens, "")
        while True:
            with self._lock:
                length, option = self._affordable(quote, max_tokens)
            if key := self.hold(held := quote(length)):
                return Reservation(key, held, length, option)
            clock.wait(0.1)

    def hold(self, amount: Spend) -> str | None:
        """Enter it, if the caps have room just now. Returns its key."""
        with ExitStack() as exclusive:
            if self.caps:
                exclusive.enter_context(self._lock)
                exclusive.enter_context(locked(self._file("budget.lock")) if self._is_shared else nullcontext())
                if self.caps.passed_by(self.spent().plus(amount)):
                    for key in [key for key in self._held if not _alive(int(key.partition("-")[0]))]:
                        self.release(key, self._held[key])
                    return None
            self._enter({"id": (key := f"{os.getpid()}-{os.urandom(6).hex()}"), "held": amount})
            return key

    def release(self, key: str, spend: Spend, billed: Usage | None = None) -> None:
        self._enter({"id": key, "spent": spend, "billed": billed and list(vars(billed).values())})

    def settle(self, reservation: Reservation, spend: Spend, billed: Usage | None = None) -> None:
        self.release(reservation.id, spend, billed)

    def standing(self) -> tuple[Spend, dict[str, str]]:
        """What is settled, and why each stopped provider was stopped."""
        with self._lock:
            self._catch_up()
            return self._settled, dict(self._stops)

    def stop(self, provider: str, message: str) -> TrialError:
        """End a provider's part in this run, on all workers. The first message is everyone's."""
        self._enter({"stop": provider, "message": message})
        with self._lock:
            return self.stopped(provider) or TrialError("provider", message)

    def stopped(self, *providers: str) -> TrialError | None:
        # Whoever has the lock is reading the ledger too, and a queue behind it would slow every request.
        if self._lock.acquire(blocking=False):
            try:
                self._catch_up()
            finally:
                self._lock.release()
        return next((TrialError("provider", self._stops[name]) for name in providers if name in self._stops), None)

    def _affordable(self, quote: Callable[[int], Spend], length: int) -> tuple[int, str]:
        self._catch_up()
        tight = ""
        while option := self.caps.passed_by(self._settled.plus(quote(length))):
            if length <= SHORTEST_REPLY:
                raise UsedUp(option)
            length, tight = max(SHORTEST_REPLY, length * 2 // 3), option
        return length, tight

    def _file(self, name: str) -> Path:
        assert self.folder
        if not self._offset:
            self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def _enter(self, entry: dict[str, Any]) -> None:
        if self.folder is None:
            with self._lock:
                self._apply(entry)
            return
        line = json.dumps(entry).encode() + b"\n"
        if "begin" in entry:  # A line that a killed run left unfinished must not swallow the next run's first.
            line = b"\n" + line
        write_file(self._file("budget.jsonl"), line, append=True)

    def _catch_up(self) -> None:
        if self.folder is None:
            return
        with suppress(FileNotFoundError), (self.folder / "budget.jsonl").open("rb", buffering=0) as file:
            file.seek(self._offset)
            for line in file.read().split(b"\n")[:-1]:
                self._offset += len(line) + 1
                with suppress(ValueError):
                    self._apply(json.loads(line))

    def _apply(self, entry: dict[str, Any]) -> None:
        if "held" in entry:
            self._held[entry["id"]] = Spend(*entry["held"])
        elif "spent" in entry:
            self._held.pop(entry["id"], None)
            self._settled = self._settled.plus(entry["spent"])
            if billed := entry.get("billed"):
                self._billed.append(billed)
        elif "stop" in entry:
            self._stops.setdefault(entry["stop"], entry["message"])
        else:
            self._settled, self._held, self._stops = self._settled.plus(*self._held.values()), {}, {}


def _alive(pid: int) -> bool:
    import psutil

    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
