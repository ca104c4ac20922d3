"""What each op must print for a cell, worked out in Python's integers."""

from __future__ import annotations

import math
from functools import cached_property
from operator import mul

from formats import DTYPES, Dtype, Number

COUNTS = {"count", "nans", "infs", "nonzero", "argmin", "argmax"}
EXTREMES = {"min", "max", "absmin", "absmax"}
WHOLE = {"sum", "asum", "sumsq", "dot", "range"} | EXTREMES


def rounded(above: int, below: int, result: Dtype, root: bool = False) -> float:
    """The quotient, or its root, to nearest with ties to even."""
    if above == 0:
        return 0.0
    power = 2 if root else 1
    scale = 64 - (above.bit_length() - below.bit_length()) // power
    whole, rest = divmod(abs(above) << max(0, power * scale), below << max(0, -power * scale))
    floor = math.isqrt(whole) if root else whole
    cut = max(floor.bit_length() - result.precision, result.tiniest + scale)
    units, dropped = divmod(floor, 1 << cut)
    exact = rest == 0 and floor**power == whole
    if 2 * dropped > 1 << cut or (2 * dropped == 1 << cut and (not exact or units % 2)):
        units += 1
    size = math.inf if units.bit_length() + cut - scale > result.top else math.ldexp(units, cut - scale)
    return -size if above < 0 else size


def over_one_denominator(values: list[Number]) -> tuple[list[int], int]:
    ratios = [value.as_integer_ratio() for value in values]
    common = max((below for _, below in ratios), default=1)
    length = common.bit_length()
    return [above << (length - below.bit_length()) for above, below in ratios], common


class Cell:
    """The elements x, at `indices`, paired with y for dot."""

    def __init__(self, x: list[Number], y: list[Number], indices: list[int], skip_nan: bool, missing: Number) -> None:
        x, y = ([math.nan if value == missing else value for value in each] for each in (x, y))
        kept = [i for i, value in enumerate(x) if value == value or not skip_nan]
        self.nans = sum(value != value for value in x)
        self.x = [x[i] for i in kept]
        self.indices = [indices[i] for i in kept]
        self.pairs = [(x[i], y[i]) for i in kept if y[i] == y[i] or not skip_nan] if y else []
        self.special = [value for value in self.x if not math.isfinite(value)]

    @cached_property
    def sums(self) -> tuple[int, int, int, int]:
        whole, unit = over_one_denominator(self.x)
        return sum(whole), sum(map(abs, whole)), sum(map(mul, whole, whole)), unit

    @cached_property
    def dot(self) -> float | tuple[int, int]:
        special = [x * y for x, y in self.pairs if not (math.isfinite(x) and math.isfinite(y))]
        if special:
            return sum(special)
        x, x_unit = over_one_denominator([x for x, _ in self.pairs])
        y, y_unit = over_one_denominator([y for _, y in self.pairs])
        return sum(map(mul, x, y)), x_unit * y_unit

    def best(self, op: str) -> int:
        """Where in self.x the first extreme, or the first NaN, stands."""
        for i, value in enumerate(self.special and self.x):
            if value != value:
                return i
        keys: list[Number] = [abs(v) if op.startswith("abs") else (v, math.copysign(1, v)) for v in self.x]
        return keys.index(min(keys) if op.endswith("min") else max(keys))

    def count(self, op: str) -> int:
        if op.startswith("arg"):
            return self.indices[self.best(op)] if self.x else -1
        if op == "infs":
            return sum(map(math.isinf, self.special))
        if op == "nonzero":
            return len(self.x) - self.x.count(0)
        return len(self.x) if op == "count" else self.nans

    def extreme(self, op: str) -> float | tuple[int, int]:
        if not self.x:
            return (0, 1) if op == "absmax" else math.nan
        value = self.x[self.best(op)]
        value = abs(value) if op.startswith("abs") else value
        return value.as_integer_ratio() if value and math.isfinite(value) else float(value)

    def spread(self) -> float | tuple[int, int]:
        if not self.x:
            return math.nan
        most, least = self.x[self.best("max")], self.x[self.best("min")]
        if self.special:
            return most - least
        (top, bottom), unit = over_one_denominator([most, least])
        return top - bottom, unit

    def exact(self, op: str, ddof: int) -> float | tuple[int, int]:
        """A fraction, of which norm, rms and std are the root; or a NaN, an infinity or a signed zero."""
        n = len(self.x)
        if op in ("dot", "range"):
            return self.dot if op == "dot" else self.spread()
        if op in EXTREMES:
            return self.extreme(op)
        if (op in ("var", "std") and (self.special or n <= ddof)) or (op in ("mean", "rms") and n == 0):
            return math.nan
        if self.special:
            return sum(self.special if op in ("sum", "mean") else map(abs, self.special))
        total, sizes, squares, unit = self.sums
        if op in ("var", "std"):
            return n * squares - total * total, n * (n - ddof) * unit * unit
        if op in ("sumsq", "norm", "rms"):
            return squares, unit * unit * (n if op == "rms" else 1)
        return sizes if op == "asum" else total, unit * n if op == "mean" else unit

    def text(self, op: str, integers: bool, out_dtype: str | None, ddof: int) -> str:
        if op in COUNTS:
            return str(self.count(op))
        value = self.exact(op, ddof)
        if isinstance(value, tuple):
            if integers and op in WHOLE and not out_dtype:
                return str(value[0] // value[1])
            value = rounded(*value, DTYPES[out_dtype or "f64"], root=op in ("norm", "rms", "std"))
        return repr(value).removesuffix(".0")
