"""Inserts the items in turn. Each question halves the probability of where the next one belongs.

With g groups of equal items so far there are 2g + 1 slots: the even ones lie between groups, the odd ones in them.
Several forecasters learn where items land, and each is trusted as far as it has been right.
"""

from collections import Counter
from itertools import accumulate

SWITCH = 0.01


def band(distance):
    """Near distances are told apart, and far ones are lumped."""
    return distance.bit_length() * (1 if distance > 0 else -1)


class Near:
    """Expects an item at the usual distance from an anchor, which is a gap."""

    def __init__(self, anchor):
        self.anchor, self.seen, self.bands = anchor, Counter(), []

    def forecast(self, places, gaps):
        anchor = self.anchor(places, gaps)
        self.bands = [band(gap - anchor) for gap in range(gaps)]
        widths = Counter(self.bands)
        return normalised([(self.seen[each] + 0.25) / widths[each] for each in self.bands])

    def learn(self, gap):
        self.seen[self.bands[gap]] += 1


class Anywhere:
    def forecast(self, places, gaps):
        return [1 / gaps] * gaps

    def learn(self, gap):
        pass


class InBatch:
    """Expects an item above the last one, by about as much as the steps of its batch so far."""

    def forecast(self, places, gaps):
        last, length = places[-1], 1
        while length < len(places) and places[-length - 1] < places[-length]:
            length += 1
        stop = (length + 0.5) / (last + 5)
        above = [stop * (1 - stop) ** (gap - last - 1) if gap > last else 0 for gap in range(gaps)]
        restart = 0.01 + (1 - stop) ** (gaps - last - 1)
        return normalised([chance + restart * (0.1 * 0.9**gap + 0.1 / gaps) for gap, chance in enumerate(above)])

    def learn(self, gap):
        pass


def normalised(weights):
    total = sum(weights)
    return [weight / total for weight in weights]


def behind(lag):
    return lambda places, gaps: places[-min(lag, len(places))]


def median_of_three(places, gaps):
    return sorted(places[-3:])[len(places[-3:]) // 2]


def find_slot(item, groups, chances, compare):
    below = [0, *accumulate(chances)]
    low, high = 0, 2 * len(groups)
    while low < high:
        middle = (below[low] + below[high + 1]) / 2
        slot = min(range(low + 1, high, 2), key=lambda slot: abs((below[slot] + below[slot + 1]) / 2 - middle))
        order = compare(item, groups[slot // 2][0])
        if order == 0:
            return slot
        low, high = (low, slot - 1) if order < 0 else (slot + 1, high)
    return low


def rank(count, compare):
    anchors = [behind(1), behind(2), behind(4), median_of_three, lambda _, gaps: 0, lambda _, gaps: gaps - 1]
    forecasters = [Anywhere(), InBatch(), *map(Near, anchors)]
    trust = normalised([4] + [1] * (len(forecasters) - 1))
    groups, places = [[0]][:count], [0]
    for item in range(1, count):
        forecasts = [forecaster.forecast(places, len(groups) + 1) for forecaster in forecasters]
        ties = (item - len(groups)) / (item + 1)
        chances = [0] * (2 * len(groups) + 1)
        chances[1::2] = [ties * len(group) / item for group in groups]
        for weight, forecast in zip(trust, forecasts, strict=True):
            chances[::2] = [old + (1 - ties) * weight * new for old, new in zip(chances[::2], forecast, strict=True)]
        place, tied = divmod(find_slot(item, groups, chances, compare), 2)
        if not tied:
            trust = normalised([weight * forecast[place] for weight, forecast in zip(trust, forecasts, strict=True)])
            trust = [(1 - SWITCH) * weight + SWITCH / len(trust) for weight in trust]
            for forecaster in forecasters:
                forecaster.learn(place)
            groups.insert(place, [])
            places = [each + (each >= place) for each in places]
        groups[place].append(item)
        places.append(place)
    return [item for group in groups for item in group]
