"""A spreadsheet. A place is (row, column), from 1. A formula is a tree of tuples, each with its kind first."""

import re
from itertools import cycle, product
from operator import add, eq, floordiv, lt, mul, sub
from typing import NamedTuple

BROKEN = ("error", "#REF!")
LEVELS = {"<": 0, "=": 0, "+": 1, "-": 1, "*": 2, "/": 2, "negate": 3}
OPERATORS = {"<": lt, "=": eq, "+": add, "-": sub, "*": mul, "/": floordiv}


class Line(NamedTuple):
    """The row or the column of a reference."""

    number: int
    dollar: str = ""


def corner(text):
    column_dollar, letter, row_dollar, digits = re.fullmatch(r"(\$?)([A-Z])(\$?)(\d+)", text.upper()).groups()
    return Line(int(digits), row_dollar), Line(ord(letter) - 64, column_dollar)


def place(text):
    return tuple(line.number for line in corner(text))


def area(text):
    """Its rows and its columns."""
    first, *_, last = map(place, text.split(":") * 2)
    return [range(low, high + 1) for low, high in zip(first, last, strict=True)]


def reference(kind, first, last):
    """Of the kind "cell" or "range": the two ends of its rows, and those of its columns."""
    return kind, *(tuple(sorted(ends, key=lambda line: line.number)) for ends in zip(first, last, strict=True))


def spans(node):
    return [range(low.number, high.number + 1) for low, high in node[1:]]


def parse(formula):
    tokens = [*re.findall(r"#REF!|[$\w]+|\S", formula.upper()), ""]

    def expression(level=0):
        if level == LEVELS["negate"]:
            return operand(tokens.pop(0))
        node = expression(level + 1)
        while LEVELS.get(tokens[0]) == level:
            node = (tokens.pop(0), node, expression(level + 1))
        return node

    def operand(token):
        if token == "-":
            return "negate", operand(tokens.pop(0))
        if token == "#REF!":
            return BROKEN
        if token.isdigit():
            return "number", int(token)
        if token == "(":
            return (expression(), tokens.pop(0))[0]
        if token.isalpha():
            arguments = []
            while tokens.pop(0) != ")":
                arguments.append(expression())
            return token, *arguments
        if tokens[0] == ":":
            tokens.pop(0)
            return reference("range", corner(token), corner(tokens.pop(0)))
        return reference("cell", corner(token), corner(token))

    return expression()


def written(node, least=0):
    kind, *parts = node
    if kind in ("number", "error"):
        return str(parts[0])
    if kind in ("cell", "range"):
        ends = [f"{c.dollar}{chr(64 + c.number)}{r.dollar}{r.number}" for r, c in zip(*parts, strict=True)]
        return ends[0] if kind == "cell" else ":".join(ends)
    if kind not in LEVELS:
        return f"{kind}({','.join(map(written, parts))})"
    level = LEVELS[kind]
    if kind == "negate":
        return "-" + written(parts[0], level)
    text = written(parts[0], level) + kind + written(parts[1], level + 1)
    return f"({text})" if level < least else text


def rewritten(node, change):
    """`change` takes a reference, and gives the new ends of its rows and columns, or None to break it."""
    if isinstance(node, int) or node[0] in ("number", "error"):
        return node
    if node[0] not in ("cell", "range"):
        return node[0], *(rewritten(part, change) for part in node[1:])
    if (numbers := change(node)) is None:
        return BROKEN
    lines = [
        [line._replace(number=number) for line, number in zip(old, new, strict=True)]
        for old, new in zip(node[1:], numbers, strict=True)
    ]
    return reference(node[0], *zip(*lines, strict=True))


def named_by(node):
    if isinstance(node, int) or node[0] in ("number", "error"):
        return set()
    return set(product(*spans(node))) if node[0] in ("cell", "range") else set().union(*map(named_by, node[1:]))


def within(inner, outer):
    return all(a[0] in b and a[-1] in b for a, b in zip(inner, outer, strict=True))


class Sheet:
    def __init__(self, rows, columns):
        self.size = rows, columns
        self.cells, self.past, self.future, self.values = {}, [], [], {}

    def set(self, cell, text):
        content = parse(text[1:]) if text.startswith("=") else int(text) if text else None
        return self._become({**self.cells, place(cell): content})

    def text(self, cell):
        content = self.cells.get(place(cell), "")
        return "=" + written(content) if isinstance(content, tuple) else str(content)

    def value(self, cell):
        return self._value(place(cell))

    def insert(self, axis, at, count):
        return self._renumber(int(axis == "column"), lambda line: line + count * (line >= at))

    def delete(self, axis, at, count):
        gone = range(at, at + count)
        return self._renumber(int(axis == "column"), lambda line: 0 if line in gone else line - count * (line >= at))

    def copy(self, source, target):
        source, target = area(source), area(target)
        if any(len(large) % len(small) for small, large in zip(source, target, strict=True)):
            return False
        tiled = [zip(cycle(small), large) for small, large in zip(source, target, strict=True)]
        return self._copy(zip(*pair, strict=True) for pair in product(*tiled))

    def sort(self, text, column, descending):
        rows, columns = area(text)

        def rank(row):
            value = self.value(f"{column}{row}")
            return (0, -value if descending else value) if isinstance(value, int) else (1, value is None)

        pairs = zip(sorted(rows, key=rank), rows, strict=True)
        return self._copy(((old, line), (new, line)) for old, new in pairs for line in columns)

    def move(self, source, cell):
        source = area(source)
        distance = [new - lines[0] for new, lines in zip(place(cell), source, strict=True)]
        target = [range(lines.start + by, lines.stop + by) for lines, by in zip(source, distance, strict=True)]

        def change(node):
            lines = spans(node)
            ends = [[each[0], each[-1]] for each in lines]
            if within(lines, source):
                return [[end + by for end in pair] for pair, by in zip(ends, distance, strict=True)]
            if within(lines, target):
                return None
            for axis, across in ((0, 1), (1, 0)):
                if not distance[across] and within([lines[across]], [source[across]]):
                    low, high = (end + distance[axis] * (end in source[axis]) for end in ends[axis])
                    if low <= high:
                        ends[axis] = [low, high]
            return ends

        moved = {new: self.cells.get(old) for old, new in zip(product(*source), product(*target), strict=True)}
        cells = {**self.cells, **dict.fromkeys(product(*source)), **moved}
        return self._become({at: content and rewritten(content, change) for at, content in cells.items()})

    def undo(self):
        return self._travel(self.past, self.future)

    def redo(self):
        return self._travel(self.future, self.past)

    def _travel(self, origin, trail):
        if not origin:
            return False
        trail.append(self.cells)
        self.cells, self.values = origin.pop(), {}
        return True

    def _become(self, cells):
        cells = {at: content for at, content in cells.items() if content is not None}
        if cells != self.cells:
            self.future = []
            self._travel([cells], self.past)
        return True

    def _renumber(self, axis, new):
        """`new` gives 0 for a line that is deleted."""
        last = self.size[axis]

        def change(node):
            ends = [[lines[0], lines[-1]] for lines in spans(node)]
            left = [line for line in map(new, spans(node)[axis]) if line]
            if not left or left[0] > last:
                return None
            ends[axis] = [left[0], min(left[-1], last)]
            return ends

        cells = {}
        for at, content in self.cells.items():
            if (line := new(at[axis])) > last:
                return False
            if line:
                cells[(at[0], line) if axis else (line, at[1])] = rewritten(content, change)
        return self._become(cells)

    def _copy(self, pairs):
        return self._become(self.cells | {new: self._copied(old, new) for old, new in pairs})

    def _copied(self, old, new):
        def change(node):
            ends = [[line.number + (0 if line.dollar else new[i] - old[i]) for line in node[1 + i]] for i in (0, 1)]
            return ends if all(1 <= end <= self.size[i] for i in (0, 1) for end in ends[i]) else None

        return self.cells.get(old) and rewritten(self.cells[old], change)

    def _value(self, start):
        """Without recursion from cell to cell, since a chain can fill the sheet."""
        if not self.values:
            reach = {at: named_by(content) & self.cells.keys() for at, content in self.cells.items()}
            for via, at in product(reach, reach):
                if via in reach[at]:
                    reach[at] |= reach[via]
            self.values = {at: "#CYCLE!" for at in reach if at in reach[at]}
            for at in sorted(reach.keys() - self.values.keys(), key=lambda at: len(reach[at])):
                self.values[at] = self._evaluate(self.cells[at])
        return self.values.get(start)

    def _listed(self, node):
        if node[0] in ("cell", "range"):
            return [self.values[at] for at in product(*spans(node)) if at in self.cells]
        return [self._evaluate(node)]

    def _evaluate(self, node):
        if isinstance(node, int):
            return node
        kind, *parts = node
        if kind in ("number", "error"):
            return parts[0]
        if kind == "cell":
            return (self._listed(node) or [0])[0]
        if kind in ("SUM", "COUNT", "MAX"):
            values = [value for part in parts for value in self._listed(part)]
        else:
            values = list(map(self._evaluate, parts))
        errors = [value for value in values if isinstance(value, str)]
        if kind == "COUNT":
            return len(values) - len(errors)
        if kind == "IFERROR":
            return values[values[0] in errors]
        if kind == "IF" and values[0] not in errors:
            return values[1] if values[0] else values[2]
        if errors or (kind == "/" and values[1] == 0):
            return [*errors, "#DIV/0!"][0]
        if kind in OPERATORS:
            return int(OPERATORS[kind](*values))
        return -values[0] if kind == "negate" else sum(values) if kind == "SUM" else max(values, default=0)
