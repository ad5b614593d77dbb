"""Like a plane with no bits to spare, but of digits modulo a small prime. A row has a digit in each byte."""

import hashlib
from itertools import count
from operator import mul

from planes import BAND, Shape


def times(factor, prime):
    return bytes(factor * byte % prime for byte in range(256))


def row_of(key, shape):
    digest = hashlib.shake_128(ascii(key).encode()).digest(8 + BAND)
    start = max(int.from_bytes(digest[:8]) % shape.size - shape.margin, 0)
    return start, digest[8 : 8 + shape.size - start]


def solve(table, prime, shape):
    scaled, pivots = [times(factor, prime) for factor in range(prime)], [None] * shape.size
    for key, digit in table.items():
        start, row = row_of(key, shape)
        row = row.translate(scaled[1])
        while rest := row.lstrip(b"\0"):
            start += len(row) - len(rest)
            if not pivots[start]:
                inverse = pow(rest[0], -1, prime)
                pivots[start] = rest.translate(scaled[inverse]), digit * inverse % prime
                break
            (pivot, side), factor = pivots[start], prime - rest[0]
            total = int.from_bytes(rest, "little") + int.from_bytes(pivot.translate(scaled[factor]), "little")
            row = total.to_bytes(max(len(rest), len(pivot)), "little").translate(scaled[1])
            digit = (digit + factor * side) % prime
        if digit and not rest:
            return None
    digits = [0] * shape.size
    for place in reversed(range(shape.size)):
        if pivots[place]:
            row, side = pivots[place]
            digits[place] = (side - sum(map(mul, row, digits[place : place + BAND]))) % prime
    return digits


def find_digits(table, prime):
    return next(digits for size in count(len(table) + 2) if (digits := solve(table, prime, Shape.full(size))))


def digit_of(key, digits, prime):
    start, row = row_of(key, Shape.full(len(digits)))
    return sum(map(mul, row, digits[start : start + BAND])) % prime
