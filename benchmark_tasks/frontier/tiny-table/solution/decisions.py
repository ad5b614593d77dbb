"""A Huffman tree of two-way decisions leads to each number.

A key takes the rare branch if it reads 0 in all of the decision's planes. The rare keys must, the common keys wish not
to, and the last plane stops every common key that is left.
"""

import heapq
from itertools import count
from math import isqrt, log2

from planes import Plane, Shape, digest_of, full_plane, roomy_plane

SHORTFALL = 1.025
"""How many more keys get through a plane than would after a perfect search."""


def entropy(chance):
    return -sum(share * log2(share) for share in (chance, 1 - chance) if share)


def tree_of(table):
    """A node is its keys, and its number or its rare and its common branch."""
    keys = {number: [] for number in table.values()}
    for key, number in table.items():
        keys[number].append(key)
    order = count()
    heap = sorted((len(group), next(order), (group, number)) for number, group in keys.items())
    while len(heap) > 1:
        rare, common = heapq.heappop(heap)[2], heapq.heappop(heap)[2]
        both = rare[0] + common[0]
        heapq.heappush(heap, (len(both), next(order), (both, (rare, common))))
    return heap[0][2] if heap else ([], 0)


def plan(rare, common):
    """The spare bits of each plane but the last, then a guess at the size of the last and the width of its error."""
    planes = min(range(1, 16), key=lambda planes: planes * (rare + 4) - common * log2(1 - 2**-planes))
    spares = []
    for left in range(planes, 1, -1):
        # With this share getting through, one more bit in this plane would save just one in the later ones.
        share = (2 ** (left - 1) - 1) / (2**left - 1)
        spares.append(round(common * (1 - entropy(share))))
        common = round(common * share * SHORTFALL)
    return spares, rare + common + 2, isqrt(common).bit_length() if spares else 1


def pack_node(node, out, depth=0):
    keys, branches = node
    if isinstance(branches, int):
        out.put(branches << 1, 33)
        return
    (rare, _), (common, _) = branches
    out.put(1, 1)
    out.put(len(rare), (len(keys) // 2).bit_length())
    spares, guess, width = plan(len(rare), len(common))

    def reading(keys, bit, number):
        return [(digest_of(key, (depth, number)), bit) for key in keys]

    for number, spare in enumerate(spares):
        wishes = reading(common, 1, number)
        plane, attempt = roomy_plane(reading(rare, 0, number), wishes, spare)
        out.put_unary(attempt)
        out.put(plane.bits, plane.shape.size)
        common = [key for key, (digest, _) in zip(common, wishes, strict=True) if not plane.read(digest)]
    plane = full_plane(reading(rare, 0, len(spares)) + reading(common, 1, len(spares)))
    out.put_near(plane.shape.size, guess, width)
    out.put(plane.bits, plane.shape.size)
    for branch in branches:
        pack_node(branch, out, depth + 1)


def read_node(source, size, depth=0):
    if not source.take(1):
        number = source.take(32)
        return lambda key: number
    rare = source.take((size // 2).bit_length())
    spares, guess, width = plan(rare, size - rare)
    planes = []
    for spare in spares:
        shape = Shape.roomy(rare, spare, source.take_unary())
        planes.append(Plane(shape, source.take(shape.size)))
    shape = Shape.full(source.take_near(guess, width))
    planes.append(Plane(shape, source.take(shape.size)))
    branches = read_node(source, rare, depth + 1), read_node(source, size - rare, depth + 1)

    def number_of(key):
        is_common = any(plane.read(digest_of(key, (depth, number))) for number, plane in enumerate(planes))
        return branches[is_common](key)

    return number_of
