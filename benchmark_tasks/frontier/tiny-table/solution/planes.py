"""A plane is a string of bits from which each key reads one bit: the parity of some of them, chosen by its hash.

To give a key the bit that it must have is a linear equation, and takes one bit of the plane. The bits that are left
free go to the keys that only wish for a bit. A key reads from its start upwards, so when the free bits are set from the
top, the keys are decided one after another, and a beam search can keep the settings that grant the most wishes.
"""

import hashlib
from math import isqrt
from typing import NamedTuple

BAND, START_SHIFT = 256, 400
SEARCH_STEPS = 250_000
"""The beam's width times the number of free bits."""


class Shape(NamedTuple):
    size: int
    margin: int
    """No key starts this near the top, where the equations would outnumber the bits. Those start at the bottom."""

    @classmethod
    def full(cls, size):
        return cls(size, min(3 * isqrt(size) // 2, BAND // 2, size // 4))

    @classmethod
    def roomy(cls, musts, spare, attempt):
        """The equations queue for bits, and the fewer bits are spare, the longer the queue gets."""
        size = musts + spare + attempt + 1
        queue = min(size // (spare + 1), isqrt(size))
        return cls(size, min(queue + attempt * (1 + queue // 2), cls.full(size).margin))

    def row(self, digest):
        """The start, the bits read from there on, and a bit that is added."""
        start = max((digest >> START_SHIFT) % self.size - self.margin, 0)
        return start, (digest >> 1) % (1 << min(BAND, self.size - start)), digest & 1


class Plane(NamedTuple):
    shape: Shape
    bits: int

    def read(self, digest):
        start, row, noise = self.shape.row(digest)
        return ((self.bits >> start & row).bit_count() ^ noise) & 1


def digest_of(key, salt):
    """Its row begins with a one, so that a free bit tells on all the keys that start there."""
    return int.from_bytes(hashlib.blake2b(ascii((key, salt)).encode()).digest()) | 2


def echelon(shape, musts):
    """The equations by their lowest bit, or None if they contradict each other."""
    pivots = [None] * shape.size
    for digest, bit in musts:
        start, row, noise = shape.row(digest)
        bit ^= noise
        while row:
            zeros = (row & -row).bit_length() - 1
            start, row = start + zeros, row >> zeros
            if not (pivot := pivots[start]):
                pivots[start] = row, bit
                break
            row, bit = row ^ pivot[0], bit ^ pivot[1]
        if bit and not row:
            return None
    return pivots


def filled(pivots, free_bits):
    """The plane that meets the equations. Its top free bit is the lowest of these."""
    bits = 0
    for pivot in reversed(pivots):
        if pivot:
            bits = bits << 1 | ((bits << 1 & pivot[0]).bit_count() ^ pivot[1]) & 1
        else:
            bits, free_bits = bits << 1 | free_bits & 1, free_bits >> 1
    return bits


def effects(pivots, rows):
    """For each free bit from the top, its place and the mask of the rows whose parity it flips."""
    size = len(pivots)
    matrix = "".join(f"{row << start:0{size}b}" for start, row, _ in reversed(rows))
    readers = [int(matrix[size - 1 - place :: size], 2) for place in range(size)]
    for place, pivot in enumerate(pivots):
        if pivot:
            for other, digit in enumerate(reversed(f"{pivot[0] >> 1:b}"), place + 1):
                if digit == "1":
                    readers[other] ^= readers[place]
    return [(place, readers[place]) for place in reversed(range(size)) if not pivots[place]]


def best_free_bits(shape, pivots, wishes):
    """A candidate is a mask of the undecided wishes that it misses, and above that the free bits that it has set."""
    wishes = sorted(wishes, key=lambda wish: -shape.row(wish[0])[0])
    rows, plain = [shape.row(digest) for digest, _ in wishes], Plane(shape, filled(pivots, 0))
    free = effects(pivots, rows)
    width = SEARCH_STEPS // max(len(free), 100)
    candidates = [sum((plain.read(digest) ^ bit) << index for index, (digest, bit) in enumerate(wishes))]
    misses, decided = [0], 0
    for number, (_, effect) in enumerate(free):
        change = (effect | 1 << len(rows) + number) >> decided
        candidates += [candidate ^ change for candidate in candidates]
        next_place, before = free[number + 1][0] if number + 1 < len(free) else -1, decided
        while decided < len(rows) and rows[decided][0] > next_place:
            decided += 1
        step = decided - before
        mask = (1 << step) - 1
        misses = [old + (candidate & mask).bit_count() for old, candidate in zip(misses * 2, candidates, strict=True)]
        best = sorted(range(len(misses)), key=misses.__getitem__)[:width]
        candidates, misses = [candidates[index] >> step for index in best], [misses[index] for index in best]
    return candidates[0]


def full_plane(musts):
    """Each must is a digest and the bit that it is to read."""
    shape = Shape.full(len(musts) + 1)
    while not (pivots := echelon(shape, musts)):
        shape = Shape.full(shape.size + 1)
    return Plane(shape, filled(pivots, 0))


def roomy_plane(musts, wishes, spare):
    """Also gives the number of the attempt that worked."""
    attempt = 0
    while not (pivots := echelon(shape := Shape.roomy(len(musts), spare, attempt), musts)):
        attempt += 1
    return Plane(shape, filled(pivots, best_free_bits(shape, pivots, wishes) if wishes else 0)), attempt
