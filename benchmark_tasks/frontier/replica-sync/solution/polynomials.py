"""Each number is split into a short bucket and a long rest.

The station sends terms of the polynomial whose roots are its buckets, until the buoy can tell how it differs from its
own. That costs one bucket a difference. Only the rests of the new numbers follow, as sums that the buoy solves for.
"""

import hashlib
import random
from collections import defaultdict
from itertools import count, zip_longest

P, Q = 524287, 35184506307073
"""Primes. Buckets are from 1 to P - 1, and rests are below Q."""
MIX, MASK = 0x9E3779B97F4A7C15, 2**64 - 1
MORE, AGAIN = b"", b"\xff"
CHECK_BYTES = 3


def split(numbers, salt):
    """The rests by bucket."""
    buckets = defaultdict(list)
    for number in numbers:
        rest, bucket = divmod((number ^ number >> 32) * pow(MIX, salt, MASK + 1) & MASK, P - 1)
        buckets[bucket + 1].append(rest)
    return buckets


def joined(bucket, rest, salt):
    number = (rest * (P - 1) + bucket - 1) * pow(MIX, -salt, MASK + 1) & MASK
    return number ^ number >> 32


def checksum(numbers, salt):
    return hashlib.sha256(repr((salt, sorted(numbers))).encode()).digest()[:CHECK_BYTES]


def packed(digits, base):
    size = ((base ** len(digits) - 1).bit_length() + 7) // 8
    return sum(digit * base**place for place, digit in enumerate(digits)).to_bytes(size)


def unpacked(data, length, base):
    return [int.from_bytes(data) // base**place % base for place in range(length)]


def batch_size(known):
    return 2 + known // 10


def power_sums(buckets):
    roots = [bucket for bucket, rests in buckets.items() for _ in rests]
    powers = roots
    while True:
        yield sum(powers) % P
        powers = [power * root % P for power, root in zip(powers, roots, strict=True)]


def weighted_sums(buckets, length):
    terms, sums = [sum(rests) for rests in buckets.values()], []
    for _ in range(length):
        sums.append(sum(terms) % Q)
        terms = [term * bucket % Q for term, bucket in zip(terms, buckets, strict=True)]
    return sums


def trimmed(a):
    while a and not a[-1]:
        a.pop()
    return a


def minus(a, b):
    return trimmed([(x - y) % P for x, y in zip_longest(a, b, fillvalue=0)])


def times(a, b):
    result = [0] * (len(a) + len(b))
    for i, x in enumerate(a):
        result[i : i + len(b)] = [old + x * y for old, y in zip(result[i:], b, strict=False)]
    return trimmed([each % P for each in result])


def divided(a, b):
    a, quotient, inverse = list(a), [], pow(b[-1], -1, P)
    for start in reversed(range(len(a) - len(b) + 1)):
        quotient.append(factor := a.pop() * inverse % P)
        a[start:] = [x - factor * y for x, y in zip(a[start:], b, strict=False)]
    return quotient[::-1], trimmed([each % P for each in a])


def roots_of(a):
    """None unless it is a product of distinct linear factors."""
    if len(a) <= 2:
        return [-a[0] * pow(a[1], -1, P) % P] if a[1:] else []
    for _ in range(25):
        power, base = [1], [random.randrange(P), 1]
        for bit in f"{P // 2:b}":
            power = divided(times(times(power, power), base if bit == "1" else [1]), a)[1]
        factor, rest = a, minus(power, [1])
        while rest:
            factor, rest = rest, divided(factor, rest)[1]
        if 1 < len(factor) < len(a):
            halves = roots_of(factor), roots_of(divided(a, factor)[0])
            return None if None in halves else halves[0] + halves[1]
    return None


def differences(sums, growth):
    """Polynomials whose roots are the added buckets and the removed ones, if the sums leave one to spare."""
    series = [1]
    for k in range(1, len(sums) + 1):
        series.append(-sum(sums[i] * series[k - 1 - i] for i in range(k)) * pow(k, -1, P) % P)
    before, added, earlier, removed = [0] * len(series) + [1], trimmed(series), [], [1]
    while added:
        if len(added) - len(removed) == growth and len(added) + len(removed) - 2 < len(sums):
            return added[::-1], removed[::-1]
        quotient, rest = divided(before, added)
        before, added, earlier, removed = added, rest, removed, minus(earlier, times(quotient, removed))
    return None


def solved(buckets, sums):
    """The amounts whose weighted sums these are."""
    sums = list(sums)
    for k, bucket in enumerate(buckets):
        sums[k + 1 :] = [(high - bucket * low) % Q for low, high in zip(sums[k:], sums[k + 1 :], strict=False)]
    for k in reversed(range(len(buckets) - 1)):
        for i in range(k + 1, len(buckets)):
            sums[i] = sums[i] * pow(buckets[i] - buckets[i - k - 1], -1, Q) % Q
        for i in range(k, len(buckets) - 1):
            sums[i] = (sums[i] - sums[i + 1]) % Q
    return sums


def station(numbers):
    for salt in count(1):
        buckets = split(numbers, salt)
        sums, known = power_sums(buckets), 0
        reply = yield checksum(numbers, salt) + len(numbers).to_bytes(2)
        length = reply[0]
        reply = MORE
        while reply == MORE:
            reply = yield packed([next(sums) for _ in range(length)], P)
            known += length
            length = batch_size(known)
        if reply != AGAIN:
            yield packed(weighted_sums(buckets, reply[0]), Q)


def buoy(numbers, opening):
    for salt in count(1):
        check, growth = opening[:CHECK_BYTES], int.from_bytes(opening[CHECK_BYTES:]) - len(numbers)
        if not growth and check == checksum(numbers, salt):
            return numbers
        buckets, length, sums, found = split(numbers, salt), abs(growth) + 1, [], None
        own, request = power_sums(buckets), bytes([length])
        while not found:
            sums += [(theirs - next(own)) % P for theirs in unpacked((yield request), length, P)]
            found, request, length = differences(sums, growth), MORE, batch_size(len(sums))
        added, removed = map(roots_of, found)
        if None not in (added, removed) and len({*added}) == len(added) and all(map(buckets.get, removed)):
            # Which number has left a bucket that held several is solved for too.
            unknown = added + [bucket for bucket in {*removed} if len(buckets[bucket]) > 1]
            kept = {bucket: rests for bucket, rests in buckets.items() if bucket not in removed}
            theirs = unpacked((yield bytes([len(unknown)])), len(unknown), Q) if unknown else []
            amounts = solved(unknown, [a - b for a, b in zip(theirs, weighted_sums(kept, len(unknown)), strict=True)])
            pairs = [*zip(unknown, amounts, strict=True), *((bucket, rest) for bucket in kept for rest in kept[bucket])]
            result = {joined(bucket, rest % Q, salt) for bucket, rest in pairs}
            if checksum(result, salt) == check:
                return result
        opening = yield AGAIN
