"""Chance that is the same everywhere: `random` promises that across Python versions for none of its helpers."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

NOUNS = (
    "account address badge banner basket budget carrier channel coupon credit device digest draft export folder "
    "invoice journal label ledger licence locale member notice parcel payout permit profile quota rebate receipt "
    "refund region report review sensor survey tariff ticket vendor voucher"
)
ROLES = "Cache Check Cost Filter Index Limit Margin Policy Rank Rate Rule Score Share Total Trend Weight"


class Dice:
    def __init__(self, key: str, level: int = 1) -> None:
        self.level = level
        """The difficulty. A family multiplies its sizes and depths by it."""
        self._rolls = (hashlib.sha256(f"{key}/{roll}".encode()).digest() for roll in itertools.count())

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + int.from_bytes(next(self._rolls)) % (high - low + 1)

    def numbers(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def text(self, length: int, letters: str = "abcdefghjkmnpqrstuvwxyz") -> str:
        return "".join(self.pick(letters) for _ in range(length))

    def sample(self, choices: Iterable[T], count: int) -> list[T]:
        left = list(choices)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(min(count, len(left)))]

    def shuffled(self, choices: Sequence[T]) -> list[T]:
        return self.sample(choices, len(choices))

    def nouns(self, count: int) -> list[str]:
        """Past the length of the list, they get look-alikes such as `coupon2`."""
        nouns = NOUNS.split()
        numbered = [f"{noun}{number}" for number in range(2, 2 + (count - 1) // len(nouns)) for noun in nouns]
        return self.sample(nouns + numbered, count)

    def names(self, count: int) -> list[str]:
        """Different identifiers, such as `couponRate`."""
        return [noun + self.pick(ROLES.split()) for noun in self.nouns(count)]
