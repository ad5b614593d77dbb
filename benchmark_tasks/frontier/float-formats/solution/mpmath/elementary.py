"""Elementary functions, as pairs (q, e) that stand for q * 2**e: exact, or so near that they round alike."""

import math
from fractions import Fraction

TWO = Fraction(2)
HUGE = 64

# Near zero: whether the function is close to 1 rather than to x, and on which side for a positive and a negative x
NEAR_ZERO = {
    "exp": (True, 1, -1),
    "cos": (True, -1, -1),
    "cosh": (True, 1, 1),
    "expm1": (False, 1, 1),
    "log1p": (False, -1, -1),
    **dict.fromkeys(["sin", "atan", "tanh", "asinh"], (False, -1, 1)),
    **dict.fromkeys(["tan", "asin", "sinh", "atanh"], (False, 1, -1)),
}
DOMAINS = {
    "ln": lambda x: x > 0,
    "log1p": lambda x: x > -1,
    "cbrt": lambda x: x >= 0,
    "asin": lambda x: -1 <= x <= 1,
    "acos": lambda x: -1 <= x <= 1,
    "acosh": lambda x: x >= 1,
    "atanh": lambda x: -1 < x < 1,
}
NAMES = sorted({*NEAR_ZERO, *DOMAINS})


def pair(x):
    sign, man, exp, _ = x._mpf_
    return Fraction(int(-man if sign else man)), exp


def beside(q, e, side, prec):
    return q + side * TWO ** (-prec - 8), e


def is_power(base, exponent, result):
    """For a positive base and result, and a fraction between them."""
    (m, e), (r, f) = pair(base), pair(result)
    if e * exponent != f or m == 1 or r == 1:
        return e * exponent == f and m == r
    p, q = exponent.as_integer_ratio()
    return 0 < p <= int(r).bit_length() and q <= int(m).bit_length() and m**p == r**q


def fraction(x):
    q, e = pair(x)
    return q * TWO**e


def settled(ctx, function, operands, is_exact=lambda result: False):
    """Raises the precision until the value is known to be on, or to one side of, the nearest short number."""
    prec = ctx.prec
    working = 8 * (prec + 24 + sum(x._mpf_[3] for x in operands))
    while True:
        with ctx.workprec(working):
            value = function(*operands)
            with ctx.workprec(prec + 2):
                short = +value
            if not value or is_exact(short):
                return pair(short)
            if ctx.mag(value - short) > ctx.mag(value) - working // 2:
                return pair(value)
        working *= 2


def unary(ctx, name, x):
    size, sign = ctx.mag(x), 1 if x > 0 else -1
    if name in NEAR_ZERO and size < -2 * (ctx.prec + x._mpf_[3] + 10):
        near_one, *sides = NEAR_ZERO[name]
        return beside(*((Fraction(1), 0) if near_one else pair(x)), sides[x < 0] if x else 0, ctx.prec)
    if (name == "tanh" or (name == "expm1" and x < 0)) and size > math.log2(ctx.prec + 10) + 2:
        return beside(Fraction(sign), 0, -sign, ctx.prec)
    if name in ("exp", "expm1", "sinh", "cosh") and size > HUGE:
        return Fraction(sign if name == "sinh" else 1), 2**HUGE * (sign if name == "exp" else 1)
    return settled(ctx, getattr(ctx, name), [x], lambda result: name == "cbrt" and is_power(result, Fraction(3), x))


def logarithm(ctx, x, base):
    return settled(ctx, ctx.log, [x, base], lambda result: is_power(base, fraction(result), x))


def power(ctx, x, y):
    """For an x that is positive, or negative with a whole y."""
    sign = -1 if x < 0 and y._mpf_[2] == 0 and y else 1
    x = ctx.make_mpf((0, *x._mpf_[1:]))
    with ctx.extraprec(x._mpf_[3] + 20):
        growth = y * ctx.ln(x)
    if ctx.mag(growth) < -ctx.prec - 10:
        q, e = beside(Fraction(1), 0, int(ctx.sign(growth)), ctx.prec)
    elif ctx.mag(growth) > HUGE:
        q, e = Fraction(1), 2**HUGE * int(ctx.sign(growth))
    else:
        q, e = settled(
            ctx, lambda x, y: ctx.exp(y * ctx.ln(x)), [x, y], lambda result: is_power(x, fraction(y), result)
        )
    return sign * q, e
