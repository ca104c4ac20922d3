"""What the ops that need a full cell must print, worked out in Python's integers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from formats import DTYPES, Dtype, Number
from oracle import over_one_denominator, rounded

PAIR_OPS = "cov corr slope cosine dist reldist maxdiff argdiff differ ulps".split()
SHAPE_OPS = ["skew", "kurtosis"]
WEIGHTED_OPS = "sum mean rms var std".split()
WEIGHTED_PAIR_OPS = ["cov", "corr", "slope"]


@dataclass
class Asked:
    dtype: Dtype
    integers: bool  # both sides are
    out_dtype: str | None
    ddof: int
    atol: float = 0
    rtol: float = 0

    def spell(self, above: int, below: int, root: bool = False, whole: bool = False) -> str:
        if whole and not self.out_dtype:
            return str(above // below)
        return repr(rounded(above, below, DTYPES[self.out_dtype or "f64"], root)).removesuffix(".0")


def weighted(op: str, x: list[Number], w: list[Number], asked: Asked) -> str:
    special = [value for value in x if not math.isfinite(value)]
    if special:
        return repr(sum(special) if op in ("sum", "mean") else sum(map(abs, special)) if op == "rms" else math.nan)
    (x, x_unit), (w, w_unit) = over_one_denominator(x), over_one_denominator(w)
    mass, first = sum(w), sum(map(mul, w, x))
    if op == "sum":
        return asked.spell(first, x_unit * w_unit, whole=asked.integers)
    free = mass - asked.ddof * w_unit * (op in ("var", "std"))
    if free <= 0:
        return "nan"
    if op == "mean":
        return asked.spell(first, mass * x_unit)
    second = sum(weight * value * value for weight, value in zip(w, x))
    if op == "rms":
        return asked.spell(second, mass * x_unit**2, root=True)
    return asked.spell(mass * second - first**2, mass * free * x_unit**2, root=op == "std")


def covariation(op: str, x: list[Number], y: list[Number], w: list[Number], asked: Asked) -> str:
    """cov, corr or slope, from each pair's distances to the means."""
    if not all(map(math.isfinite, x + y)):
        return "nan"
    (both, unit), (weights, w_unit) = over_one_denominator(x + y), over_one_denominator(w)
    mass = sum(weights)
    sides = [both[: len(x)], both[len(x) :]]
    centres = [sum(map(mul, weights, side)) for side in sides]
    dx, dy = ([mass * value - centre for value in side] for side, centre in zip(sides, centres))
    xy, xx, yy = (sum(map(mul, weights, map(mul, a, b))) for a, b in ((dx, dy), (dx, dx), (dy, dy)))
    below = {"cov": mass**2 * (mass - asked.ddof * w_unit) * unit**2, "corr": xx * yy, "slope": yy}[op]
    if below <= 0:
        return "nan"
    return asked.spell(xy * abs(xy), below, root=True) if op == "corr" else asked.spell(xy, below)


def shape_of(op: str, x: list[Number], asked: Asked) -> str:
    """From the powers of each element's distance to the mean, which the program never forms."""
    if not all(map(math.isfinite, x)):
        return "nan"
    whole, n = over_one_denominator(x)[0], len(x)
    total = sum(whole)
    second, third, fourth = (sum((n * value - total) ** k for value in whole) for k in (2, 3, 4))
    if second == 0:
        return "nan"
    if op == "skew":
        return asked.spell(n * third * abs(third), second**3, root=True)
    return asked.spell(n * fourth - 3 * second**2, second**2)


def steps_from_zero(value: Number, dtype: Dtype) -> int:
    if not dtype.precision or value == 0:
        return int(value)
    size = min(abs(value), dtype.largest)
    unit = max(math.frexp(size)[1] - dtype.precision, dtype.tiniest)
    steps = ((unit - dtype.tiniest) << (dtype.precision - 1)) + int(math.ldexp(size, -unit)) + math.isinf(value)
    return steps if value > 0 else -steps


class Pairs:
    """The pairs that take part."""

    def __init__(self, x: list[Number], y: list[Number], indices: list[int]) -> None:
        self.all = list(zip(x, y, indices))
        finite = [pair for pair in self.all if math.isfinite(pair[0]) and math.isfinite(pair[1])]
        self.lone_nans = [i for a, b, i in self.all if (a != a) != (b != b)]
        self.infinite = [i for a, b, i in self.all if a == a and b == b and a != b and math.inf in (abs(a), abs(b))]
        both, self.unit = over_one_denominator([side for a, b, _ in finite for side in (a, b)])
        self.x, self.y, self.indices = both[::2], both[1::2], [i for _, _, i in finite]
        self.gaps = [abs(a - b) for a, b in zip(self.x, self.y)]

    def likeness(self, op: str, asked: Asked) -> str:
        if len(self.x) < len(self.all):
            return "nan"
        if op != "cosine":
            return covariation(op, [a for a, _, _ in self.all], [b for _, b, _ in self.all], [1] * len(self.x), asked)
        above, below = sum(map(mul, self.x, self.y)), sum(map(mul, self.x, self.x)) * sum(map(mul, self.y, self.y))
        return asked.spell(above * abs(above), below, root=True) if below else "nan"

    def distance(self, op: str, asked: Asked) -> str:
        if self.lone_nans or self.infinite:
            return "nan" if self.lone_nans else "inf"
        if op == "maxdiff":
            return asked.spell(max(self.gaps, default=0), self.unit, whole=asked.integers)
        above, below = sum(map(mul, self.gaps, self.gaps)), self.unit**2 if op == "dist" else sum(b * b for b in self.y)
        return "inf" if above and not below else asked.spell(above, below, root=True)

    def widest(self) -> int:
        if self.lone_nans or self.infinite:
            return (self.lone_nans or self.infinite)[0]
        if any(self.gaps):
            return self.indices[self.gaps.index(max(self.gaps))]
        return self.all[0][2] if self.all else -1

    def text(self, op: str, asked: Asked) -> str:
        if op == "argdiff":
            return str(self.widest())
        if op == "differ":
            (atol, rtol), unit = over_one_denominator([Fraction(asked.atol), Fraction(asked.rtol)])
            apart = sum(gap * unit > atol * self.unit + rtol * abs(b) for gap, b in zip(self.gaps, self.y))
            return str(apart + len(self.lone_nans) + len(self.infinite))
        if op == "ulps":
            sides = [
                [steps_from_zero(side, asked.dtype) for side in (a, b)] for a, b, _ in self.all if a == a and b == b
            ]
            return (
                "nan" if self.lone_nans else asked.spell(max((abs(a - b) for a, b in sides), default=0), 1, whole=True)
            )
        return self.likeness(op, asked) if op in (*WEIGHTED_PAIR_OPS, "cosine") else self.distance(op, asked)
