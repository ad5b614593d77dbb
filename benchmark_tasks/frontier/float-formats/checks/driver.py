import contextlib
import operator

import mpmath
from mpmath import fsum, mp, mpf
from mpmath.libmp import from_man_exp

FUNCTIONS = vars(mpmath) | vars(operator)
OTHERS = [
    mpmath.acot,
    mpmath.sinc,
    mpmath.gamma,
    lambda x: mpmath.besselj(1, x),
    lambda x: mpmath.polyval([3, 1000, 7], x),
    lambda x: mpmath.det(mpmath.matrix([[x, 300], [700, x]])),
    lambda x: mpmath.powm1(x, 2.5),
    lambda x: mpmath.log(-9.5, 10),
    lambda x: mpmath.log10(0),
    lambda x: mpmath.power(-9.5, 2.5),
    lambda x: mpmath.cbrt(-9.5),
    lambda x: mpmath.log1p(-9.5),
    lambda x: mpmath.atanh(1),
    lambda x: mpmath.expm1(mpmath.mpc(x, 1)),
    mpmath.asin,
    mpmath.lambertw,
    lambda x: mpmath.norm([x, 1000]),
    lambda x: mpmath.binomial(x, 3),
    mp.sec,
]


def value(operand, context=mp):
    """A list of operands, or {"mpf": [man, exp]}, or {"mpc": [[man, exp], [man, exp]]}, or itself."""
    if isinstance(operand, list):
        return [value(each, context) for each in operand]
    if not isinstance(operand, dict):
        return operand
    if "mpf" in operand:
        return context.make_mpf(from_man_exp(*operand["mpf"]))
    return context.make_mpc(tuple(from_man_exp(*part) for part in operand["mpc"]))


def plain(number):
    if hasattr(number, "_mpc_"):
        return [plain(number.real), plain(number.imag)]
    sign, man, exp, _ = number._mpf_
    return [int(-man if sign else man), int(exp)] if man or not exp else str(number)


def outcome(settings, name, *operands):
    operands = [iter(each) if isinstance(each, list) else each for each in value(list(operands))]
    with mp.floatformat(*settings) if settings else contextlib.nullcontext([]) as flags:
        result = FUNCTIONS[name](*operands)
    return [plain(result), sorted(flags)]


def run(steps):
    return [outcome(*step) for step in steps]


def others(inside):
    x = mpf(9.5)
    with mp.floatformat(12, -3, 4, "u") if inside else mp.workprec(12) as flags:
        return [[plain(function(x)) for function in OTHERS], sorted(flags or [])]


def scopes():
    clone, one, seen = mp.clone(), mpf(1), {}
    with mp.floatformat(4, rounding="u") as outer:
        with contextlib.suppress(ZeroDivisionError), mp.floatformat(3, emax=2, rounding="d") as inner:
            seen["inner"] = plain(one * 100)
            one / 0
        seen["flags"] = [sorted(outer), sorted(inner), mp.prec]
        seen["clone"] = [plain(clone.mpf(1) / 3), sorted(outer)]
        seen["infinite"] = [plain(mp.inf + one), plain(one / mp.inf), plain(fsum([mp.inf, 1])), sorted(outer)]
        seen["outer"] = plain(one / 3)
        with mp.workprec(6):
            seen["workprec"] = plain(one / 3)
    with clone.floatformat(2, rounding="c"):
        seen["in a clone"] = [plain(clone.sqrt(5)), plain(clone.mpf(1) / 3), plain(one / 3)]
    return seen | {"after": [mp.prec, clone.prec]}


def is_refused(settings):
    with contextlib.suppress(ValueError), mp.floatformat(*settings):
        return False
    return True
