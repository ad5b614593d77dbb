"""Where the marks of the dashboard's two pictures go."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..runs import words
from ..runs.summary import Group
from .repository import Repository

_AXES: tuple[tuple[str, Callable[[Group], float | None], Callable[[float], str]], ...] = (
    ("cost", lambda group: group.usage.cost, words.money),
    ("tokens", lambda group: group.usage.tokens, words.amount),
    ("time", lambda group: group.seconds, words.duration),
)


class Point(NamedTuple):
    """Places are fractions of the plot, from its lower left corner."""

    rank: int
    x: float
    y: float
    title: str


@dataclass(frozen=True)
class Scatter:
    axis: str
    ticks: list[str]
    points: list[Point]
    frontier: list[Point]
    """Those that nothing cheaper matches."""

    def covered_by(self, point: Point) -> list[int]:
        """The ranks whose marks lie under this one's."""
        near = [other.rank for other in self.points if math.dist(other[1:3], point[1:3]) < 0.04]
        return near[1:] if near[0] == point.rank else []


def scatter(groups: Sequence[Group]) -> Scatter | None:
    """Results against cost; where no price is known, against tokens or time."""
    for axis, measure, show in _AXES:
        known = [
            (rank, group, spent, result)
            for rank, group in enumerate(groups, 1)
            if (spent := measure(group)) is not None and (result := group.headline) is not None
        ]
        if len(known) > 1 and (most := max(spent for _, _, spent, _ in known)) > 0:
            step = round_up(most / 4)
            points = [
                Point(rank, spent / step / 4, result, f"{group.key.who}: {words.percent(result)}, {show(spent)}")
                for rank, group, spent, result in known
            ]
            return Scatter(axis, [show(step * tick) for tick in range(5)], points, _frontier(points))
    return None


def round_up(number: float) -> float:
    unit = 10.0 ** math.floor(math.log10(number))
    return next(unit * factor for factor in (1, 1.5, 2, 3, 4, 5, 8, 10) if unit * factor >= number)


def _frontier(points: Sequence[Point]) -> list[Point]:
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (point.x, -point.y)):
        if not best or point.y > best[-1].y:
            best.append(point)
    return best


class Node(NamedTuple):
    """On the unit circle. Its size is from 0 to 1, by how much depends on it."""

    name: str
    degrees: float
    x: float
    y: float
    size: float


def ring(repository: Repository) -> tuple[list[Node], list[tuple[Node, Node]]]:
    """Nodes in the order of their names, which keeps a folder's files together, and the edges between them."""
    edges, names = repository.edges, repository.graph.nodes
    used = Counter(end for _, end, _ in edges)
    order = sorted({index for edge in edges for index in edge[:2]}, key=names.__getitem__)
    nodes = {}
    for place, index in enumerate(order):
        angle = math.tau * place / len(order)
        size = math.sqrt(used[index] / max(used.values()))
        nodes[index] = Node(names[index], math.degrees(angle), math.cos(angle), math.sin(angle), size)
    return list(nodes.values()), [(nodes[start], nodes[end]) for start, end, _ in edges]
