"""Finds the few places at which two sides' bits differ, from the parities of a sparse code, by belief propagation.

When that stalls, the station cuts some checks in two, by sending the parity of one half of each.
"""

from math import atanh, log, prod, tanh

MORE = b""
CUTS, MOST_CUTTINGS = 40, 12
PATIENCE = 5
MISTAKES = 0.0015
"""The share of places that may still be expected to be wrong, for an attempt to conclude."""


def parities(bits, groups):
    return [sum(map(bits.__getitem__, group)) % 2 for group in groups]


def packed(bits):
    return sum(bit << place for place, bit in enumerate(bits)).to_bytes((len(bits) + 7) // 8)


def differences(message, bits):
    number = int.from_bytes(message)
    return [number >> place & 1 ^ bit for place, bit in enumerate(bits)]


def cut(code, cutting):
    return range(len(code))[cutting * CUTS : (cutting + 1) * CUTS]


def station(bits, code, opening):
    """Returns the first request that is not for more."""
    request, cutting = (yield opening + packed(parities(bits, [left + right for left, right in code]))), 0
    while request == MORE:
        request = yield packed(parities(bits, [code[index][1] for index in cut(code, cutting)]))
        cutting += 1
    return request


class Decoder:
    """Beliefs are half the log odds that a place is the same on both sides. `noise` is the share of wrong parities."""

    def __init__(self, bits, code, message, chance, noise):
        self.bits, self.code, self.trust = bits, code, 1 - 2 * noise
        self.checks = [left + right for left, right in code]
        self.odd = differences(message, parities(bits, self.checks))
        self.advice = [[0] * len(check) for check in self.checks]
        self.beliefs = [log((1 - chance) / chance) / 2] * len(bits)

    def sweep(self):
        beliefs = self.beliefs
        for check, odd, advice in zip(self.checks, self.odd, self.advice, strict=True):
            others = [beliefs[place] - old for place, old in zip(check, advice, strict=True)]
            leanings = [tanh(belief) or 1e-12 for belief in others]
            product = prod(leanings, start=-self.trust if odd else self.trust)
            advice[:] = [atanh(product / leaning) for leaning in leanings]
            for place, belief, new in zip(check, others, advice, strict=True):
                beliefs[place] = belief + new

    def settle(self):
        """Sweeps until the number of checks that the likeliest flips miss has stopped falling."""
        fewest, waited = len(self.checks) + 1, 0
        while fewest and waited < PATIENCE:
            self.sweep()
            flips = [int(belief < 0) for belief in self.beliefs]
            missed = sum(own != odd for own, odd in zip(parities(flips, self.checks), self.odd, strict=True))
            fewest, waited = (missed, 0) if missed < 0.97 * fewest else (fewest, waited + 1)

    def expected_mistakes(self):
        return sum(1 - tanh(abs(belief)) for belief in self.beliefs) / max(2 * len(self.beliefs), 1)

    def hear_cutting(self, cutting, message):
        indices = cut(self.code, cutting)
        own = parities(self.bits, [self.code[index][1] for index in indices])
        for index, odd in zip(indices, differences(message, own), strict=True):
            (left, right), advice = self.code[index], self.advice[index]
            self.checks[index], self.advice[index] = left, advice[: len(left)]
            self.odd[index] ^= odd
            self.checks.append(right)
            self.advice.append(advice[len(left) :])
            self.odd.append(odd)

    def decode(self, conclude):
        """The first result of `conclude` that is not None, if there is one in time."""
        for cutting in range(MOST_CUTTINGS):
            self.settle()
            if self.expected_mistakes() <= MISTAKES and (result := conclude(self.beliefs)) is not None:
                return result
            self.hear_cutting(cutting, (yield MORE))
        return None
