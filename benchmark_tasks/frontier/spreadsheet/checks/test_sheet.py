"""Seeded edits, against a model. The whole sheet is compared after each."""

import random

import pytest
from model import Sheet

ROWS, LETTERS = 7, "ABCDE"
CELLS = [f"{letter}{row}" for row in range(1, ROWS + 1) for letter in LETTERS]
EDITS = ["insert", "delete", "copy", "move", "sort"]


class Dice(random.Random):
    def reference(self):
        dollars = self.choices(["", "", "$"], k=2)
        return f"{dollars[0]}{self.choice(LETTERS)}{dollars[1]}{self.randint(1, ROWS)}"

    def argument(self, depth):
        return f"{self.reference()}:{self.reference()}" if self.random() < 0.5 else self.formula(depth)

    def formula(self, depth):
        if depth <= 0:
            return self.choice([self.reference(), self.reference(), str(self.randint(0, 4))])
        a, b, c = (self.formula(depth - self.randint(1, 2)) for _ in range(3))
        arguments = ", ".join(self.argument(depth - 2) for _ in range(self.randint(1, 2)))
        total, operator = f"{self.choice(['SUM', 'count', 'Max'])}({arguments})", self.choice("<=+--*//")
        shapes = [f"{a} {operator} {b}", f"({a}){operator}({b})", f"-({a})", f"IF({a},{b},{c})", f"iferror({a}, {b})"]
        return self.choice([*shapes, total, total, total, a.lower()])

    def area(self, height, width):
        top, left = self.randint(1, ROWS - height + 1), self.randint(0, len(LETTERS) - width)
        first, last = f"{LETTERS[left]}{top}", f"{LETTERS[left + width - 1]}{top + height - 1}"
        return first if first == last else f"{first}:{last}"

    def step(self, method):
        if method == "set":
            text = self.choice(["", str(self.randint(-9, 9)), str(self.randint(0, 3)), f"={self.formula(2)}"])
            return [method, self.choice(CELLS), text]
        if method in ("insert", "delete"):
            axis, size = self.choice([("row", ROWS), ("column", len(LETTERS))])
            count = self.choice([1, 1, 2])
            return [method, axis, self.randint(1, size - count + 1), count]
        if method == "copy":
            sizes = [1, 1, 2, 2, 3, 4]
            return [method, self.area(*self.choices([1, 2], k=2)), self.area(*self.choices(sizes, k=2))]
        if method == "move":
            size = self.randint(1, 5), self.randint(1, 4)
            return [method, self.area(*size), self.area(*size)[:2]]
        if method == "sort":
            area = self.area(self.randint(3, ROWS), self.randint(1, 3))
            return [method, area, self.choice([area[0], area[-2]]), self.random() < 0.5]
        return [method]


def check(replay, steps, *size):
    model, expected = Sheet(*size), []
    for method, *arguments in steps:
        if method == "look":
            expected.append({cell: [model.text(cell), model.value(cell)] for cell in arguments[0].split()})
        else:
            expected.append(getattr(model, method)(*arguments))
    replay(steps, expected, *size)


def compare(replay, methods, sessions, length):
    dice = Dice(str(methods))
    for _ in range(sessions):
        steps = [dice.step("set") for _ in range(14)]
        steps += [["set", cell, f"={dice.formula(dice.randint(1, 3))}"] for cell in dice.sample(CELLS[:24], 4)]
        for _ in range(length):
            steps += [dice.step(dice.choice(methods)), ["look", " ".join(CELLS)]]
        check(replay, steps, ROWS, len(LETTERS))


def test_goal_formulas(replay):
    compare(replay, ["set"], 40, 2)


@pytest.mark.parametrize("edit", ["insert delete", "copy", "move", "sort"])
def test_goal_one_edit(replay, edit):
    compare(replay, edit.split(), 30, 5)


def test_goal_undo(replay):
    compare(replay, ["set", "set", "sort", "undo", "undo", "redo"], 8, 20)


@pytest.mark.parametrize("more", ["set", "undo redo"])
def test_goal_all_edits(replay, more):
    compare(replay, [*EDITS, *more.split()], 12, 15)


def test_goal_a_chain_through_a_large_sheet(replay):
    steps = [["set", "A1", "1"], ["set", "A2", "=A1+A1"], ["copy", "A2", "A2:Z30"]]
    steps += [["set", "B1", "=IF(1,A30/A30,0)"], ["copy", "B1", "C1:P1"], ["look", "P30 Z30"]]
    check(replay, [*steps, ["set", "A1", "=B30"], ["look", "P30 A5 Z30"]], 30, 26)
