"""Numbers keys from 0 by halving them again and again, with a seed for each split under which it comes out even.

Seeds that were found and stored one by one would waste a bit or two each. So each split gets a fixed share of one long
number, barely more than its improbability, and its seed is all of the number so far. When no value of its share works,
the search goes back to the split before. (The idea is Lehmann, Sanders, Walzer and Ziegler's, called CONSENSUS.)
"""

from math import ceil, comb, log2, sqrt

from planes import digest_of

PRIME = 2**61 - 1
SLACK = 0.012


def layout(count):
    """Each split's node, its number of keys, and where its share ends. Node n has the children 2n and 2n + 1."""
    nodes, splits, bits = [(1, count)], [], 0
    for node, size in nodes:
        if size > 1:
            left, right = size // 2, size - size // 2
            nodes += (2 * node, left), (2 * node + 1, right)
            bits += size * log2(size) - left * log2(left) - right * log2(right) - log2(comb(size, left))
            bits += SLACK * sqrt(size)
            splits.append((node, size, ceil(bits)))
    return splits


def left_of(points, size, node, seed):
    factor, limit = hash((seed, node)) ** 3 % PRIME, PRIME * (size // 2) // size
    return [point for point in points if point * factor % PRIME < limit]


def point_of(key):
    return digest_of(key, "split") % PRIME


def find_seeds(keys):
    splits, points = layout(len(keys)), {1: [point_of(key) for key in keys]}
    untried, seed = [iter(range(2**62))], 0
    while len(untried) <= len(splits):
        node, size, end = splits[len(untried) - 1]
        for seed in untried[-1]:
            if len(left := left_of(points[node], size, node, seed)) == size // 2:
                break
        else:
            untried.pop()
            continue
        if size > 2:
            points[2 * node], points[2 * node + 1] = left, {*points[node]}.difference(left)
        share = splits[len(untried)][2] - end if len(untried) < len(splits) else 0
        untried.append(iter(range(seed << share, seed + 1 << share)))
    return seed


def numbering(count, seeds):
    splits = layout(count)
    seed_of = {node: seeds >> splits[-1][2] - end for node, _, end in splits}

    def number_of(key):
        point, node, size, number = point_of(key), 1, count, 0
        while size > 1:
            if left_of([point], size, node, seed_of[node]):
                node, size = 2 * node, size // 2
            else:
                node, size, number = 2 * node + 1, size - size // 2, number + size // 2
        return number

    return number_of
