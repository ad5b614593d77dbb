"""The elementary functions, as fractions that are exact or round alike, for operands of up to LONG bits."""

from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache

LONG, DIGITS = 130, 200


def series(term, ratio):
    total, index = 0, 1
    while total + term != total:
        total, term, index = total + term, term * ratio(index), index + 1
    return Decimal(total)


def atan(x):
    if abs(x) > 0.1:
        return 2 * atan(x / (1 + (1 + x * x).sqrt()))
    return series(x, lambda n: -x * x * (2 * n - 1) / (2 * n + 1))


@cache
def pi():
    return 4 * atan(Decimal(1))


def sin(x):
    x = x.remainder_near(2 * pi())
    return series(x, lambda n: -x * x / (2 * n * (2 * n + 1)))


def cos(x):
    return sin(x + pi() / 2)


def asin(x):
    return 2 * atan(x / (1 + (1 - x * x).sqrt()))


FUNCTIONS = {
    "exp": Decimal.exp,
    "expm1": lambda x: x.exp() - 1,
    "ln": Decimal.ln,
    "log": lambda x, base=None: x.ln() / (base.ln() if base else 1),
    "log10": Decimal.log10,
    "log1p": lambda x: (1 + x).ln(),
    "pow": pow,
    "power": pow,
    "cbrt": lambda x: x ** (Decimal(1) / 3),
    "sin": sin,
    "cos": cos,
    "tan": lambda x: sin(x) / cos(x),
    "asin": asin,
    "acos": lambda x: 2 * asin(((1 - x) / 2).sqrt()),
    "atan": atan,
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": lambda x: 1 - 2 / ((2 * x).exp() + 1),
    "asinh": lambda x: (abs(x) + (x * x + 1).sqrt()).ln().copy_sign(x),
    "acosh": lambda x: (x + (x * x - 1).sqrt()).ln(),
    "atanh": lambda x: ((1 + x) / (1 - x)).ln() / 2,
}


@cache
def value(name, *operands):
    with localcontext(prec=DIGITS):
        result = Fraction(FUNCTIONS[name](*(Decimal(x.numerator) / x.denominator for x in operands)))
    step = Fraction(2) ** (result.numerator.bit_length() - result.denominator.bit_length() - LONG)
    short = round(result / step) * step
    return short if abs(result - short) < step / 2**300 else result
