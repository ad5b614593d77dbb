"""Seeded operations, against a model that works with fractions."""

import math
import operator
import random
from fractions import Fraction

import elementary
import pytest
from elementary import LONG

TWO, FAR = Fraction(2), 10**12
THIRD = [6004799503160661, -54]


def exact(operand):
    if isinstance(operand, list):
        return list(map(exact, operand))
    return operand["mpf"][0] * TWO ** operand["mpf"][1] if isinstance(operand, dict) else Fraction(operand)


def root(square):
    """Exact, or so near that it rounds alike."""
    scaled = square * 4**400
    floor = math.isqrt(math.floor(scaled))
    return (floor + Fraction(floor * floor != scaled, 2)) / 2**400


def as_pair(number):
    if not number:
        return [0, 0]
    zeros = (number.numerator & -number.numerator).bit_length() - 1
    return [number.numerator >> zeros, zeros - number.denominator.bit_length() + 1]


def rounded(number, flags, prec, emin, emax, mode):
    if not number:
        return [0, 0]
    size, sign = abs(number), 1 if number > 0 else -1
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < TWO**exponent
    tiny = emin is not None and exponent < emin
    step = TWO ** ((emin if tiny else exponent) - prec + 1)
    steps, rest = divmod(size, step)
    outward = {"d": False, "u": True, "f": sign < 0, "c": sign > 0}
    nearest = {"n": 2 * rest > step or (2 * rest == step and steps % 2), "a": 2 * rest >= step}
    if rest:
        flags.update(["inexact", "underflow"] if tiny else ["inexact"])
        steps += {**outward, **nearest, "o": steps % 2 == 0}[mode]
    if emax is not None and steps * step >= TWO ** (emax + 1):
        flags.update(["inexact", "overflow"])
        if outward.get(mode, mode != "o"):
            return "+inf" if sign > 0 else "-inf"
        return [sign * (2**prec - 1), emax - prec + 1]
    return as_pair(sign * steps * step)


REAL = {
    "mpf": lambda x: x,
    "sqrt": root,
    "hypot": lambda x, y: root(x * x + y * y),
    "fsum": sum,
    "fprod": math.prod,
    "fdot": lambda *lists: sum(x * y for x, y in (zip(*lists, strict=True) if lists[1:] else lists[0])),
}
COMPLEX = {
    "add": lambda a, b, c, d: (a + c, b + d),
    "sub": lambda a, b, c, d: (a - c, b - d),
    "mul": lambda a, b, c, d: (a * c - b * d, a * d + b * c),
    "truediv": lambda a, b, c, d: ((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)),
}


def is_complex(operand):
    return isinstance(operand, dict) and "mpc" in operand


def parts(operand):
    return [exact({"mpf": part}) for part in operand["mpc"]] if is_complex(operand) else [exact(operand), 0]


def expected(settings, name, *operands):
    flags = set()
    if name in elementary.FUNCTIONS and not (name == "pow" and isinstance(operands[1], int)):
        result = rounded(elementary.value(name, *exact(list(operands))), flags, *settings)
    elif not any(map(is_complex, operands)):
        function = REAL.get(name) or getattr(operator, name)
        result = rounded(Fraction(function(*exact(list(operands)))), flags, *settings)
    elif name == "abs":
        result = rounded(REAL["hypot"](*parts(operands[0])), flags, *settings)
    else:
        result = [rounded(part, flags, *settings) for part in COMPLEX[name](*parts(operands[0]), *parts(operands[1]))]
    return [result, sorted(flags)]


class Dice(random.Random):
    def pair(self):
        man = self.choice([self.randint(1, 40), 2 ** self.randint(1, 70) + self.choice([-1, 1])])
        return [self.choice([man, -man]), self.randint(-12, 8) - man.bit_length()]

    def mpf(self):
        return {"mpf": self.pair()}

    def mpc(self):
        return {"mpc": [self.pair(), self.pair()]}

    def real(self):
        return self.choice([self.mpf(), self.mpf(), self.randint(1, 70), self.uniform(-3, 3)])

    def reals(self):
        return [self.real() for _ in range(4)]

    def text(self):
        decimal = f"{self.randint(-999, 999)}.5e{self.choice([-700, -5, -3, 0, 1, 450])}"
        return self.choice([decimal, f"{self.randint(-50, 50)}/{self.randint(1, 900)}", f"0.75{'0' * 450}1"])

    def settings(self):
        return [self.choice([2, 3, 5, 11, 53]), *self.choice([(-6, 6), (-6, 6), (None, None)]), self.choice("nadufco")]


KINDS = {
    "conversions": lambda d: ["mpf", d.choice([d.real(), d.text()])],
    "unary": lambda d: [d.choice(["pos", "neg", "abs"]), d.mpf()],
    "binary": lambda d: [d.choice([*COMPLEX, "mod"]), *d.sample([d.mpf(), d.real()], 2)],
    "powers": lambda d: ["pow", d.mpf(), d.choice([-40, -3, -1, 0, 2, 3, 60])],
    "roots": lambda d: d.choice([["sqrt", abs(d.uniform(0, 9))], ["sqrt", d.randint(0, 50)], ["hypot", d.real(), 4]]),
    "sums": lambda d: [d.choice(["fsum", "fprod"]), d.reals()[: d.randint(0, 4)]],
    "dots": lambda d: ["fdot", *d.choice([[d.reals(), d.reals()], [[d.reals()[:2], d.reals()[:2]]]])],
    "complex": lambda d: [d.choice(list(COMPLEX)), *d.sample([d.mpc(), d.choice([d.mpc(), d.real()])], 2)],
    "moduli": lambda d: ["abs", d.mpc()],
}


@pytest.mark.parametrize("kind", KINDS)
def test_goal_rounded_once(replay, kind):
    dice = Dice(kind)
    steps = [[dice.settings(), *KINDS[kind](dice)] for _ in range(150)]
    replay(steps, [expected(*step) for step in steps])


def test_goal_huge_exponents(replay):
    def steps(far):
        large, tiny = ({"mpf": [3, far]}, {"mpf": [-3, far]}), ({"mpf": [1, -far]}, {"mpf": [-1, -far]})
        tinier = {"mpf": [-1, -2 * far]}
        operations = [
            ["add", 9, tiny[0]],
            ["sub", tiny[0], 8],
            ["mul", large[0], tiny[1]],
            ["truediv", large[0], {"mpf": [7, far]}],
            ["fsum", [large[0], 9, tiny[0], large[1]]],
            ["fsum", [tiny[0], large[0], 11, tinier, tiny[1], large[1]]],
            ["fsum", [tiny[0], 9, tiny[1]]],
            ["fprod", [large[0], 7, tiny[0]]],
            ["fdot", [large[0], 9, large[1], tiny[0]], [large[0], 1, large[0], tiny[1]]],
        ]
        return [[[3, None, None, mode], *operation] for mode in "nadufco" for operation in operations]

    replay(steps(FAR), [expected(*step) for step in steps(200)])
    replay([[[3, None, None, "u"], "sqrt", {"mpf": [1, 2 * FAR + 1]}]], [[[3, FAR - 1], ["inexact"]]])


def test_goal_huge_exponents_elsewhere(replay):
    def steps(far):
        tiny, mixed = {"mpf": [1, -far]}, {"mpc": [[3, 0], [1, -far]]}
        operations = [
            ["hypot", 5, tiny],
            ["abs", mixed],
            ["mod", {"mpf": [-1, -far]}, 6],
            ["mod", {"mpf": [1, far]}, 11],
            ["add", mixed, {"mpc": [[-1, -far], [5, 0]]}],
            ["mul", mixed, {"mpc": [[2, 0], [1, 0]]}],
            ["truediv", {"mpc": [[6, 0], [3, 0]]}, mixed],
        ]
        return [[[3, None, None, mode], *operation] for mode in "ndu" for operation in operations]

    replay(steps(FAR), [expected(*step) for step in steps(100)])


def number(man, exp=0):
    return {"mpf": [man, exp]}


def near(whole, side, exp=0):
    return number(whole * 2**LONG + side, exp - LONG)


AT_ZERO = [
    "exp",
    "expm1",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "atanh",
]
HARD = {
    "ordinary": [[name, x] for name in AT_ZERO for x in (0.7, number(-3, -9))]
    + [["acosh", 2.5], ["cbrt", 10], ["ln", 3], ["log", 0.1, 7], ["log10", 2], ["pow", 0.3, number(5, -1)]],
    "exact": [[name, 0] for name in AT_ZERO]
    + [["ln", 1], ["acos", 1], ["acosh", 1], ["cbrt", 0], ["cbrt", number(343, -9)], ["log10", 10**9], ["log", 1, 3]]
    + [["log", 27, 9], ["log", 0.125, 16], ["log", 3**7, 3**8], ["log", 2.25, 1.5], ["log", 7, 343], ["log10", 0.1]],
    "exact_powers": [
        ["power", x, y] for x, y in [(81, 0.75), (0.25, -1.5), (2.25, 1.5), (9, -0.5), (-3, 3.0), (-1, 2.0**60)]
    ]
    + [["pow", 256, number(3, -3)], ["pow", number(3**16), 0.0625], ["pow", number(1), 0.3], ["pow", number(-2), 301]],
    "nearly_exact": [
        operation
        for side in (1, -1)
        for operation in (
            ["cbrt", near(27, side)],
            ["log10", near(1000, side)],
            ["log", near(8, side), 4],
            ["log", 9, near(3, side)],
            ["pow", near(9, side), 0.5],
            ["pow", 4, near(3, side, -1)],
            ["pow", near(1, side), number(1, LONG)],
        )
    ],
    "cancelling": [
        *(["ln", near(1, side, exp)] for side in (1, -1) for exp in (-2, -1, 0, 1)),
        *([name, near(sign, -sign)] for name in ("asin", "acos", "atanh", "log1p") for sign in (1, -1)),
        ["acosh", near(1, 1)],
        ["log", 3, near(1, 1)],
        ["asinh", number(-3, LONG)],
        *([name, x] for name in ("sin", "cos", "tan") for x in (math.pi, math.pi / 2, number(1, LONG))),
    ],
    "small": [[name, number(man, exp)] for name in AT_ZERO for man, exp in ((3, -40), (-1, -LONG))],
}


@pytest.mark.parametrize("kind", HARD)
def test_goal_elementary(replay, kind):
    formats = [[prec, None, None, mode] for prec, mode in zip((3, 3, 5, 24, 53), "nadco", strict=True)]
    for operation in HARD[kind]:
        steps = [[settings, *operation] for settings in (*formats, [5, -6, 6, "u"], [11, -14, 15, "f"])]
        replay(steps, [expected(*step) for step in steps])


def test_goal_elementary_of_tiny_numbers(replay):
    def operations(far):
        for x in (number(3, -far), number(-1, -far)):
            yield from ([name, x] for name in AT_ZERO)
            yield from (["pow", 3, x], ["power", 0.75, x])

    for operation, nearer in zip(operations(FAR), operations(LONG), strict=True):
        formats = [[3, None, None, "d"], [3, None, None, "u"], [3, -6, 6, "c"]]
        outcomes = [expected(settings, *nearer) for settings in formats]
        for result, _ in outcomes:
            result[1] -= (FAR - LONG) * (result[1] < -100)
        replay([[settings, *operation] for settings in formats], outcomes)


def test_goal_elementary_of_huge_numbers(replay):
    def steps(far):
        for x in (number(3, far), number(-3, far)):
            operations = [[name, x] for name in ("exp", "expm1", "sinh", "cosh", "tanh", "atan")]
            operations += [["pow", base, x] for base in (1.5, -0.75, -1)]
            yield from ([[3, -6, 6, mode], *operation] for operation in operations for mode in "ndu")

    replay(list(steps(FAR)), [expected(*step) for step in steps(5)])
    upward = [53, None, None, "u"]
    exactly = [
        (["log", number(1, FAR), 0.25], as_pair(Fraction(-FAR, 2))),
        (["pow", number(9, FAR), 0.5], [3, FAR // 2]),
        (["pow", 2, number(-FAR)], [1, -FAR]),
        (["cbrt", number(125, 1 - FAR)], [5, (1 - FAR) // 3]),
    ]
    replay([[upward, *operation] for operation, _ in exactly], [[result, []] for _, result in exactly])
    replay([[upward, "tanh", number(1, FAR)]], [[[1, 0], ["inexact"]]])
    # These are all within 2 of FAR * ln(2), which is 5.04 * 2**37.
    operations = [[name, number(1, FAR)] for name in ("ln", "log1p", "asinh", "acosh")]
    replay([[[3, None, None, "u"], *operation] for operation in operations], [[[3, 38], ["inexact"]]] * 4)


def test_goal_other_functions_are_untouched(candidate):
    assert candidate.call("others", True) == candidate.call("others", False)


def test_goal_scopes(candidate):
    assert candidate.call("scopes") == {
        "inner": [7, 0],
        "flags": [[], ["inexact", "overflow"], 4],
        "clone": [THIRD, []],
        "infinite": ["+inf", [0, 0], "+inf", []],
        "outer": [11, -5],
        "workprec": [43, -7],
        "in a clone": [[3, 0], [3, -3], THIRD],
        "after": [53, 53],
    }


def test_goal_refusals(candidate):
    formats = [[1], [5, 3, 2], [5, None, None, "x"], [2, 3, 3]]
    assert [candidate.call("is_refused", settings) for settings in formats] == [True, True, True, False]


def test_arithmetic_outside_a_block_is_unchanged(candidate, replay):
    candidate.close()  # A failed test may have left a block open.
    dice = Dice(0)
    steps = [[dice.choice(list(COMPLEX)), dice.mpf(), dice.randint(1, 99)] for _ in range(50)]
    replay([[None, *step] for step in steps], [[expected([53, None, None, "n"], *step)[0], []] for step in steps])
