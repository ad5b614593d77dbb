"""Estimates each entry's grade from the answers so far, and fills each round with the least predictable panels.

The estimates are normal distributions, fitted by expectation propagation. They only choose the questions: the result
follows from the answers alone, since the last round covers every pair that is still open.
"""

import heapq
import random
from graphlib import TopologicalSorter
from itertools import pairwise
from math import erfc, exp, log, pi, sqrt
from statistics import NormalDist
from typing import NamedTuple

SWEEPS = 5


class Style(NamedTuple):
    first: float = 1.0
    """Seats in the first round, for each entry that is still in doubt."""
    middle: float = 1.0
    late: float = 1.0
    """The same just before the last round."""
    closeness: float = 1.0
    """How much a pair loses by being predictable."""
    fatigue: float = 1.0
    """How much an entry loses by each seat that it has in this round."""
    vagueness: float = 0.5
    """How much an entry gains by a vague estimate."""
    hope: float = 0.5
    """How much it gains by its chance of a place."""
    overlap: float = 0.5
    """How much a pair loses by each of one's opponents in this round whom the other meets or is ranked against."""
    redundancy: float = 0.2
    """What a pair whose order is known takes from a panel."""
    balance: float = 0.15
    """How much a pair loses when one answer would settle many more pairs than the other."""
    reach: float = 0.1
    """How much it gains when either would settle many."""
    tiring: float = 1.0
    """By what factor fatigue grows from the first round to the last."""


STYLES = {
    (2, 5): Style(5.04, 3.89, 3.33, 2.7, 0.34, 0.26, 0.68, 0.91, 0.26, 0.02, 0.12, 0.53),
    (2, 10): Style(1.7, 1.59, 1.26, 2.24, 0.59, 0.42, 0.33, 0.41, 0.12, 0.02, 0.1, 0.95),
    (5, 10): Style(0.9, 0.54, 0.66, 1.04, 0.57, 0.21, 0.27, 0.53, 0.31, 0.04, 0.04, 4.64),
    (8, 5): Style(1.06, 0.92, 1.03, 1.31, 0.97, 0.29, 0.8, 0.6, 0.29, 0.05, 0.05, 0.25),
    (2, 9): Style(0.98, 0.61, 1.14, 1.37, 1.33, 1.44, 1.16, 0.79, 0.62, 0.23, 0.16, 1.51),
    (6, 5): Style(0.9, 0.55, 0.84, 0.38, 0.99, 0.41, 0.82, 0.63, 0.44, 0.1, 0.08, 0.44),
}
"""By panel size and rounds. Found by an evolution strategy, on other seeds than the tests'."""


def members(mask):
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Knowledge:
    def __init__(self, count):
        self.beaten = [set() for _ in range(count)]
        self.below, self.above = [0] * count, [0] * count
        self.precision, self.pull = [1.0] * count, [0.0] * count
        self.messages = {}

    def learn(self, answers):
        for answer in answers:
            for winner, loser in pairwise(answer):
                self.beaten[winner].add(loser)
        upwards = list(TopologicalSorter(dict(enumerate(self.beaten))).static_order())
        for winner in upwards:
            implied = 0
            for loser in self.beaten[winner]:
                implied |= self.below[loser]
            self.beaten[winner] = {loser for loser in self.beaten[winner] if not implied >> loser & 1}
            self.below[winner] = implied | sum(1 << loser for loser in self.beaten[winner])
        wins = [(winner, loser) for winner in upwards for loser in self.beaten[winner]]
        for winner, loser in reversed(wins):
            self.above[loser] |= self.above[winner] | 1 << winner
        # A win that follows from others would be counted twice.
        for win in self.messages.keys() - set(wins):
            self.withdraw(*win)
        for _ in range(SWEEPS):
            for win in wins:
                self.fit(*win)
            wins.reverse()

    def withdraw(self, winner, loser):
        winner_precision, winner_pull, loser_precision, loser_pull = self.messages.pop((winner, loser), (0, 0, 0, 0))
        self.precision[winner] -= winner_precision
        self.pull[winner] -= winner_pull
        self.precision[loser] -= loser_precision
        self.pull[loser] -= loser_pull

    def fit(self, winner, loser):
        """Moves both estimates to what they are, on average, given that the winner's grade is higher."""
        self.withdraw(winner, loser)
        precision, pull = self.precision, self.pull
        spread = sqrt(1 / precision[winner] + 1 / precision[loser])
        lead = max((pull[winner] / precision[winner] - pull[loser] / precision[loser]) / spread, -6)
        surprise = sqrt(2 / pi) * exp(-lead * lead / 2) / erfc(-lead / sqrt(2))
        step, narrowing = surprise / spread, surprise * (surprise + lead) / spread**2
        message = []
        for entry, shift in (winner, step), (loser, -step):
            old = precision[entry]
            new = old / (1 - narrowing / old)
            more_pull = (pull[entry] + shift) * new / old - pull[entry]
            precision[entry] = new
            pull[entry] += more_pull
            message += new - old, more_pull
        self.messages[winner, loser] = message

    def open_pairs(self, places):
        """For each entry that may yet win a place, the mask of such entries that it could be above or below."""
        hopeful = [entry for entry, above in enumerate(self.above) if above.bit_count() < places]
        mask = sum(1 << entry for entry in hopeful)
        rivals = {entry: mask & ~(self.above[entry] | self.below[entry] | 1 << entry) for entry in hopeful}
        return {entry: mask for entry, mask in rivals.items() if mask}


class Round:
    def __init__(self, knowledge, places, size, style, dice):
        self.size, self.style, self.dice = size, style, dice
        self.rivals, self.above, self.below = knowledge.open_pairs(places), knowledge.above, knowledge.below
        self.variance = [1 / precision for precision in knowledge.precision]
        self.mean = [pull * variance for pull, variance in zip(knowledge.pull, self.variance, strict=True)]
        self.met = dict.fromkeys(self.rivals, 0)
        cut = NormalDist().inv_cdf(1 - places / len(self.mean)) if 0 < places < len(self.mean) else -100
        self.weight = {}
        for entry, rivals in self.rivals.items():
            chance = erfc((cut - self.mean[entry]) / sqrt(2 * self.variance[entry])) / 2
            self.weight[entry] = rivals.bit_count() ** style.vagueness * (chance + 1e-4) ** style.hope

    def some_panels(self, seats_each):
        queue = sorted((-weight, self.dice.random(), entry) for entry, weight in self.weight.items())
        wanted, panels = seats_each * len(queue) / self.size, []
        while queue and len(panels) < wanted:
            weight, tie_break, entry = heapq.heappop(queue)
            if self.rivals[entry]:
                if -weight == self.weight[entry]:
                    panels.append(self.seat(self.closest_panel(entry)))
                heapq.heappush(queue, (-self.weight[entry], tie_break, entry))
        return panels

    def closest_panel(self, entry):
        rivals = list(members(self.rivals[entry]))
        rivals = self.dice.sample(rivals, min(len(rivals), 24 * self.size))
        rivals.sort(key=lambda rival: self.distance(entry, rival) - log(self.weight[rival]))
        worth = dict.fromkeys(rivals[: 8 + 4 * self.size], 0)
        panel = [entry]
        while worth and len(panel) < self.size:
            for rival in worth:
                worth[rival] += self.doubt(panel[-1], rival)
            panel.append(max(worth, key=lambda rival: worth[rival] * self.weight[rival]))
            del worth[panel[-1]]
        return self.filled(panel)

    def doubt(self, a, b):
        if not self.rivals[a] >> b & 1:
            return -self.style.redundancy
        style, if_a_wins, if_b_wins = self.style, self.settled(a, b), self.settled(b, a)
        return exp(
            style.reach * min(if_a_wins, if_b_wins)
            - style.balance * (if_a_wins - if_b_wins) ** 2
            - style.closeness * self.distance(a, b)
            - style.overlap * (self.overlap(a, b) + self.overlap(b, a)) / 2
        )

    def distance(self, a, b):
        return (self.mean[a] - self.mean[b]) ** 2 / (self.variance[a] + self.variance[b])

    def overlap(self, a, b):
        return (self.met[a] & (self.met[b] | self.above[b] | self.below[b])).bit_count()

    def settled(self, winner, loser):
        """The logarithm of about how many pairs this answer would settle."""
        above, below = self.above[winner] & ~self.above[loser], self.below[loser] & ~self.below[winner]
        return log((above.bit_count() + 1) * (below.bit_count() + 1))

    def filled(self, panel):
        """Gives each free seat to the entry that settles the most pairs, or else to the next open pair."""
        while len(panel) < self.size:
            seated, near = sum(1 << entry for entry in panel), 0
            for entry in panel:
                near |= self.rivals[entry]
            if near & ~seated:
                settled = {rival: (self.rivals[rival] & seated).bit_count() for rival in members(near & ~seated)}
                panel.append(max(settled, key=lambda rival: (settled[rival], -self.mean[rival])))
                continue
            others = [entry for entry, rivals in self.rivals.items() if rivals and not seated >> entry & 1]
            if not others or len(panel) + 2 > self.size:
                break
            panel.append(min(others, key=self.mean.__getitem__))
        return panel

    def all_panels(self):
        panels = []
        for entry in sorted(self.rivals, key=self.mean.__getitem__):
            while self.rivals[entry]:
                panels.append(self.seat(self.filled([entry])))
        return panels

    def seat(self, panel):
        seated = sum(1 << entry for entry in panel)
        for entry in panel:
            self.rivals[entry] &= ~seated
            self.met[entry] |= seated
            self.weight[entry] *= exp(-self.style.fatigue)
        return panel


def winners(count, places, size, rounds, ask):
    style, knowledge, dice = STYLES.get((size, rounds), Style()), Knowledge(count), random.Random(0)
    for number in range(rounds):
        progress = number / max(rounds - 2, 1)
        fatigue = style.fatigue * style.tiring ** (progress - 0.5)
        plan = Round(knowledge, places, size, style._replace(fatigue=fatigue), dice)
        if not plan.rivals:
            break
        if number == rounds - 1:
            panels = plan.all_panels()
        else:
            end = style.first if progress < 0.5 else style.late
            panels = plan.some_panels(style.middle * (end / style.middle) ** abs(2 * progress - 1))
        knowledge.learn(ask(panels))
    return sorted(range(count), key=lambda entry: knowledge.above[entry].bit_count())[:places]
