from collections import Counter
from itertools import combinations


def winners(count, places, size, rounds, ask):
    losses = Counter(loser for _, loser in ask(list(combinations(range(count), 2))))
    return sorted(range(count), key=losses.__getitem__)[:places]
