"""Arithmetic in a binary floating-point format. An exact number is a pair (q, e), which stands for q * 2**e."""

import contextlib
import functools
import math
import sys
from fractions import Fraction

from . import elementary
from .libmp import finf, fninf, from_man_exp

TWO = Fraction(2)


class NotOurs(Exception):
    """The library's own code is to handle this operation."""


def exact(x):
    if isinstance(x, int) or (isinstance(x, float) and math.isfinite(x)):
        return Fraction(x), 0
    sign, man, exp, _ = getattr(x, "_mpf_", finf)
    if exp and not man:
        raise NotOurs
    return Fraction(int(-man if sign else man)), exp


def top(q, e):
    """The exponent of the leading bit."""
    guess = q.numerator.bit_length() - q.denominator.bit_length()
    return e + guess - (abs(q) < TWO**guess)


def product(factors):
    numbers = list(map(exact, factors))
    return Fraction(math.prod(q for q, _ in numbers)), sum(e for _, e in numbers)


def total(terms, prec):
    """Terms that are far below the sum so far count only by the sign of their own sum."""
    terms = sorted((term for term in terms if term[0]), key=lambda term: -top(*term))
    q, e = Fraction(0), 0
    for index, (r, f) in enumerate(terms):
        if not q:
            q, e = r, f
            continue
        below = e - q.denominator.bit_length() - prec - 4
        if top(r, f) + len(terms) < below:
            rest = total(terms[index:], prec)[0]
            return q + ((rest > 0) - (rest < 0)) * TWO ** (below - e), e
        q += r * TWO ** (f - e)
    return q, e


def quotient(above, below, prec):
    """Of two sums, the second positive. A short guess is checked by the sign of what it leaves over."""
    (q, e), (r, f) = total(above, prec + 20), total(below, prec + 20)
    if not (ratio := q / r):
        return ratio, 0
    last = top(ratio, 0) - prec - 4
    guess, exponent = round(ratio / TWO**last), last + e - f
    rest = total([*above, *((-guess * s, exponent + g) for s, g in below)], prec)[0]
    return guess + Fraction((rest > 0) - (rest < 0), 2), exponent


def remainder(q, e, r, f, prec):
    (m, e), (n, f) = ((x.numerator, g - x.denominator.bit_length() + 1) for x, g in ((q, e), (r, f)))
    if not n:
        raise NotOurs
    if e >= f:
        return Fraction(m * pow(2, e - f, abs(n)) % n), f
    if m.bit_length() < f - e:
        return total([(Fraction(m), e), (Fraction(n * (m * n < 0)), f)], prec)
    return Fraction(m % (n << (f - e))), e


def root(q, e, prec):
    if q < 0:
        raise NotOurs
    extra = prec + 2 + q.denominator.bit_length()
    scaled = q * 2 ** (2 * extra + e % 2)
    floor = math.isqrt(math.floor(scaled))
    return floor + Fraction(floor * floor != scaled, 2), e // 2 - extra


class Format:
    def __init__(self, ctx, emin, emax, rounding):
        self.ctx, self.emin, self.emax, self.rounding, self.flags = ctx, emin, emax, rounding, set()

    def real(self, q, e=0):
        return self.ctx.make_mpf(self.rounded(q, e))

    def rounded(self, q, e):
        if not q:
            return from_man_exp(0, 0)
        prec, sign, leading = self.ctx.prec, 1 if q > 0 else -1, top(q, e)
        tiny = self.emin is not None and leading < self.emin
        last = (self.emin if tiny else leading) - prec + 1
        man, rest = divmod(abs(q) * TWO ** (e - min(last, leading + 2)), 1)
        outward = {"d": False, "u": True, "f": sign < 0, "c": sign > 0}.get(self.rounding)
        if rest:
            self.flags.update(["inexact", "underflow"] if tiny else ["inexact"])
            choices = {"n": 2 * rest + man % 2 > 1 and 2 * rest >= 1, "a": 2 * rest >= 1, "o": man % 2 == 0}
            man += choices.get(self.rounding, outward)
        if self.emax is not None and man and man.bit_length() + last - 1 > self.emax:
            self.flags.update(["inexact", "overflow"])
            if outward or self.rounding in "na":
                return finf if sign > 0 else fninf
            man, last = 2**prec - 1, self.emax - prec + 1
        return from_man_exp(sign * man, last)

    def binary(self, name, x, y):
        if hasattr(x, "_mpc_") or hasattr(y, "_mpc_"):
            return self.complex(name, x, y)
        (q, e), (r, f) = exact(x), exact(y)
        if name in ("add", "sub"):
            return self.real(*total([(q, e), (r if name == "add" else -r, f)], self.ctx.prec))
        if name == "mod":
            return self.real(*remainder(q, e, r, f, self.ctx.prec))
        if name == "pow":
            return self.power(x, y)
        return self.real(q * r, e + f) if name == "mul" else self.real(q / r, e - f)

    def complex(self, name, x, y):
        a, b, c, d, prec = x.real, x.imag, y.real, y.imag, self.ctx.prec
        if name in ("add", "sub"):
            sign = 1 if name == "add" else -1
            parts = [total([exact(one), product([other, sign])], prec) for one, other in ((a, c), (b, d))]
        elif name == "mul":
            parts = [total(map(product, terms), prec) for terms in ([(a, c), (b, d, -1)], [(a, d), (b, c)])]
        elif name == "truediv":
            norm = [product([c, c]), product([d, d])]
            parts = [quotient([*map(product, terms)], norm, prec) for terms in ([(a, c), (b, d)], [(b, c), (a, d, -1)])]
        else:
            raise NotOurs
        return self.ctx.make_mpc(tuple(self.rounded(*part) for part in parts))

    def new(self, _, x=0):
        try:
            return self.real(Fraction(x)) if isinstance(x, str) else self.pos(x)
        except ValueError:
            raise NotOurs from None

    def pos(self, x):
        return self.real(*exact(x))

    def neg(self, x):
        return self.fprod([x, -1])

    def abs(self, x):
        if hasattr(x, "_mpc_"):
            return self.hypot(x.real, x.imag)
        return self.neg(x) if exact(x)[0] < 0 else self.pos(x)

    def sqrt(self, x):
        return self.real(*root(*exact(x), self.ctx.prec))

    def hypot(self, x, y):
        return self.real(*root(*total([product([x, x]), product([y, y])], 2 * self.ctx.prec + 4), self.ctx.prec))

    def operand(self, x):
        exact(x)
        return self.ctx.convert(x)

    def unary(self, x, name):
        x = self.operand(x)
        if name in elementary.DOMAINS and not elementary.DOMAINS[name](x):
            raise NotOurs
        return self.real(*elementary.unary(self.ctx, name, x))

    def log(self, x, base=None):
        if base is None:
            return self.unary(x, "ln")
        x, base = self.operand(x), self.operand(base)
        if x <= 0 or base <= 0 or base == 1:
            raise NotOurs
        return self.real(*elementary.logarithm(self.ctx, x, base))

    def log10(self, x):
        return self.log(x, 10)

    def power(self, x, y):
        x, y = self.operand(x), self.operand(y)
        if (x < 0 and not self.ctx.isint(y)) or not x:
            raise NotOurs
        return self.real(*elementary.power(self.ctx, x, y))

    def fsum(self, terms):
        return self.real(*total(map(exact, terms), self.ctx.prec))

    def fprod(self, factors):
        return self.real(*product(factors))

    def fdot(self, xs, ys=None):
        pairs = xs if ys is None else zip(xs, ys, strict=False)
        return self.real(*total(map(product, pairs), self.ctx.prec))


def install(ctx):
    """Gives the context `floatformat`, and routes to it the calls that do not come from the library itself."""
    formats = []

    def routed(original, ours):
        @functools.wraps(original)
        def operation(*operands, **options):
            if formats and not options and not sys._getframe(1).f_globals.get("__name__", "").startswith("mpmath."):
                operands = [list(each) if hasattr(each, "__next__") else each for each in operands]
                with contextlib.suppress(NotOurs):
                    return ours(formats[-1], *operands)
            return original(*operands, **options)

        return operation

    @contextlib.contextmanager
    def floatformat(prec, emin=None, emax=None, rounding="n"):
        if prec < 2 or rounding not in list("nadufco") or (None not in (emin, emax) and emin > emax):
            raise ValueError("no such format")
        formats.append(Format(ctx, emin, emax, rounding))
        try:
            with ctx.workprec(prec):
                yield formats[-1].flags
        finally:
            formats.pop()

    ctx.floatformat = floatformat
    ctx.mpf.__new__ = staticmethod(routed(ctx.mpf.__new__, Format.new))
    for name in ("sqrt", "hypot", "fsum", "fprod", "fdot", "log", "log10", "power"):
        setattr(ctx, name, routed(getattr(ctx, name), getattr(Format, name)))
    for name in elementary.NAMES:
        setattr(ctx, name, routed(getattr(ctx, name), functools.partial(Format.unary, name=name)))
    methods = {name: getattr(Format, name) for name in ("pos", "neg", "abs")}
    for name in ("add", "sub", "mul", "truediv", "mod", "pow"):
        methods[name] = lambda self, x, y, name=name: self.binary(name, x, y)
        methods[f"r{name}"] = lambda self, x, y, name=name: self.binary(name, y, x)
    for kind in (ctx.mpf, ctx.mpc):
        for name, ours in methods.items():
            if hasattr(kind, f"__{name}__"):
                setattr(kind, f"__{name}__", routed(getattr(kind, f"__{name}__"), ours))
