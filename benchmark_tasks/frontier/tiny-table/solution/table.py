"""The packed form begins with the number of keys. What follows depends on the rule."""

from collections import Counter
from math import log2

from bits import Bits
from decisions import pack_node, read_node, tree_of
from digits import digit_of, find_digits
from planes import START_SHIFT, Plane, Shape, digest_of, full_plane
from splitting import find_seeds, numbering

PRIMES = 3, 5, 7


def pack_exact(table, out):
    counts = Counter(table.values())
    prime, entropy = len(counts), sum(count * log2(len(table) / count) for count in counts.values())
    if prime not in PRIMES or len(table) * log2(prime) > 1.02 * entropy:
        out.put(0, 1)
        pack_node(tree_of(table), out)
        return
    numbers = list(counts)
    digits = find_digits({key: numbers.index(number) for key, number in table.items()}, prime)
    out.put(prime, 3)
    for number in numbers:
        out.put(number, 32)
    out.put_unary(len(digits) - len(table))
    out.put(sum(digit * prime**place for place, digit in enumerate(digits)), 0)


def read_exact(source, size):
    if not source.take(1):
        return read_node(source, size)
    prime = 2 * source.take(2) + 1
    numbers = [source.take(32) for _ in range(prime)]
    digits = [0] * (size + source.take_unary())
    rest = source.number
    for place in range(len(digits)):
        rest, digits[place] = divmod(rest, prime)
    return lambda key: numbers[digit_of(key, digits, prime)]


def digest_of_parity(key, mask):
    """Reads the parity of these bits of the key's number. All three start at one place, so that their rows add up."""
    digest = digest_of(key, "start") >> START_SHIFT << START_SHIFT
    for bit in range(3):
        if mask >> bit & 1:
            digest ^= digest_of(key, bit) % (1 << START_SHIFT)
    return digest


def pack_either(table, out):
    """Any two numbers of three bits agree in two independent parities, and no third number does."""
    musts = []
    for key, (first, second) in table.items():
        masks = [mask for mask in range(1, 8) if (mask & (first ^ second)).bit_count() % 2 == 0]
        musts += [(digest_of_parity(key, mask), (mask & first).bit_count() % 2) for mask in masks[:2]]
    plane = full_plane(musts)
    out.put_unary(plane.shape.size - 2 * len(table))
    out.put(plane.bits, 0)


def read_either(source, size):
    plane = Plane(Shape.full(2 * size + source.take_unary()), source.number)
    return lambda key: sum(plane.read(digest_of_parity(key, 1 << bit)) << bit for bit in range(3))


def pack_distinct(table, out):
    out.put(find_seeds(table), 0)


def read_distinct(source, size):
    return numbering(size, source.number)


def pack(rule, table):
    out = Bits()
    out.put(len(table), 14)
    {"exact": pack_exact, "either": pack_either, "distinct": pack_distinct}[rule](table, out)
    return out.number.to_bytes((out.number.bit_length() + 7) // 8)


def reader(rule, packed):
    source = Bits(int.from_bytes(packed))
    return {"exact": read_exact, "either": read_either, "distinct": read_distinct}[rule](source, source.take(14))
