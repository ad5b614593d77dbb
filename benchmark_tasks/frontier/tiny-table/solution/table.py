"""A tree of two-way decisions leads to each number. Each is stored as the solution of linear equations over GF(2), one
for each key, which takes hardly more than a bit a key. Where one way is rare, a filter first sends most keys the other.
"""

import hashlib
import heapq
from itertools import count

BAND = 256
SLACK_STEP = 400


def equation(key, salt, size):
    """Its first unknown, its coefficients from there on, and 32 more random bits."""
    digest = int.from_bytes(hashlib.blake2b(repr((key, salt, size)).encode()).digest())
    width = min(BAND, size)
    # More equations start at the two ends, where the unknowns would otherwise be in too few.
    start = min(max((digest >> 300) % (size - width // 2 + 1) - width // 4, 0), size - width)
    return start, (digest >> 32) % (1 << width), digest % 2**32


def solve(values, bits, salt, size):
    rows, sides = [0] * size, [0] * size
    for key, value in values.items():
        start, row, noise = equation(key, salt, size)
        side = (value ^ noise) % (1 << bits)
        while row:
            zeros = (row & -row).bit_length() - 1
            start, row = start + zeros, row >> zeros
            if not rows[start]:
                rows[start], sides[start] = row, side
                break
            row, side = row ^ rows[start], side ^ sides[start]
        if side and not row:
            return None
    planes = [0] * bits
    for start in reversed(range(size)):
        for bit, plane in enumerate(planes):
            planes[bit] = plane << 1 | ((plane << 1 & rows[start]).bit_count() ^ sides[start] >> bit) & 1
    return planes


class Retrieval:
    """Gives each key's value of so many bits, and noise for other keys."""

    def __init__(self, planes, salt, size):
        self.planes, self.salt, self.size = planes, salt, size

    @classmethod
    def of(cls, values, bits, salt):
        sizes = count(len(values) + 1, 1 + len(values) // SLACK_STEP)
        return next(cls(planes, salt, size) for size in sizes if (planes := solve(values, bits, salt, size)))

    @classmethod
    def read(cls, source, bits, salt):
        size = source.take(13)
        return cls([source.take(size) for _ in range(bits)], salt, size)

    def fields(self):
        return [(self.size, 13), *((plane, self.size) for plane in self.planes)]

    def get(self, key):
        start, row, noise = equation(key, self.salt, self.size)
        value = sum(((plane >> start & row).bit_count() & 1) << bit for bit, plane in enumerate(self.planes))
        return (value ^ noise) % (1 << len(self.planes))


class Bits:
    def __init__(self, packed):
        self.number = int.from_bytes(packed)

    def take(self, width):
        self.number, field = divmod(self.number, 1 << width)
        return field


def tree_of(table):
    """Huffman's. A node is its keys, and its number or its rare and its common branch."""
    keys = {number: [] for number in table.values()}
    for key, number in table.items():
        keys[number].append(key)
    order = count()
    heap = sorted((len(each), next(order), (each, number)) for number, each in keys.items())
    while len(heap) > 1:
        rare, common = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
        both = rare[0] + common[0]
        heapq.heappush(heap, (len(both), next(order), (both, (rare, common))))
    return heap[0][2]


def fields_of(node, depth=0):
    if isinstance(node[1], int):
        return [(0, 1), (node[1], 32)]
    (rare, _), (common, _) = node[1]
    bits = min(range(16), key=lambda bits: len(rare) * bits + len(common) / 2**bits + 16 * bool(bits))
    fields = [(1, 1), (bits, 4)]
    if bits:
        sieve = Retrieval.of(dict.fromkeys(rare, 0), bits, ~depth)
        fields += sieve.fields()
        common = [key for key in common if not sieve.get(key)]
    fields += Retrieval.of(dict.fromkeys(rare, 0) | dict.fromkeys(common, 1), 1, depth).fields()
    return fields + [field for branch in node[1] for field in fields_of(branch, depth + 1)]


def read_node(source, depth=0):
    if not source.take(1):
        number = source.take(32)
        return lambda key: number
    bits = source.take(4)
    sieve = Retrieval.read(source, bits, ~depth) if bits else None
    choice = Retrieval.read(source, 1, depth)
    rare, common = read_node(source, depth + 1), read_node(source, depth + 1)
    return lambda key: (common if (sieve and sieve.get(key)) or choice.get(key) else rare)(key)


def pack(table):
    if 2 * len(set(table.values())) >= len(table):
        fields = [(0, 1), *Retrieval.of(table, 32, 0).fields()]
    else:
        fields = [(1, 1), *fields_of(tree_of(table))]
    number = 0
    for value, width in reversed(fields):
        number = number << width | value
    return number.to_bytes((number.bit_length() + 7) // 8)


def reader(packed):
    source = Bits(packed)
    return read_node(source) if source.take(1) else Retrieval.read(source, 32, 0).get
