"""Exact reductions of NumPy, PyTorch, CuPy and JAX arrays, on the host or on the card where they lie.

Every result is the true value, rounded once, so it has the same bits on any device and at every run.

    splitred.sum(x, axis=0)                      # a function for each op
    splitred.reduce("mean,std", x, axis=(0, 2))  # several ops in one pass
    splitred.sum(x, group=ids, groups=1000)      # a repeatable index_add_

`reduce` describes the keywords, `State` takes rows a batch at a time, and `check` reports what only a card can see.
"""

from __future__ import annotations

import sys as _sys

from . import _core
from ._places import place_of as _place_of
from ._state import State as State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Protocol, TypedDict

    from typing_extensions import Unpack

    class _Keywords(TypedDict, total=False):
        axis: int | Sequence[int] | None
        offsets: Any
        group: Any
        groups: int | None
        weights: Any
        where: Any
        skip_nan: bool
        ddof: int
        dtype: str | None

    class _OfOne(Protocol):
        def __call__(self, x: Any, **keywords: Unpack[_Keywords]) -> Any: ...

    class _OfTwo(Protocol):
        def __call__(self, x: Any, y: Any, **keywords: Unpack[_Keywords]) -> Any: ...


__version__: str = _core.version


def reduce(ops: str, x: Any, y: Any = None, **keywords: Unpack[_Keywords]) -> tuple[Any, ...]:
    """One array for each of the ops, such as "mean,std", from one pass over x. Ops of pairs also take y, of x's shape.

    x has __dlpack__ or the buffer protocol, and any strides. Results are of its library, on its device and current
    stream. They have no gradient.

    axis      the axis or axes to reduce; all by default
    offsets   cuts axis 0 into cells, and keeps the other axes: cell i has rows offsets[i] to offsets[i + 1] - 1
    group     does that by the number of each row's cell, from 0 to groups - 1
    groups    the number of cells; one with no rows is empty
    weights   finite and not negative; they broadcast to x
    where     a mask, which broadcasts to x: only elements where it is true take part
    skip_nan  leaves NaNs out
    ddof      is taken from the divisor of var, std and cov
    dtype     "f64", "f32", "f16" or "bf16", for all results but counts and indices. By default they are f64, or if
              they are integers by nature, i64 or u64

    An integer result that does not fit raises OverflowError, and other faults ValueError or TypeError. On a card,
    those that lie in the elements are raised by `check`.
    """
    return _core.compute(_place_of(x), ops, x, y, keywords)


def check() -> None:
    """Waits for the cards that calls have used, and raises what they found since the last check, on any thread.

    That is a bad offset, group number or weight, or an integer result that overflowed or has no value. The results of
    such a call are spoilt.
    """
    if cards := _sys.modules.get(f"{__name__}._cards"):
        cards.check()


def _named(function: Any, op: str, meaning: str) -> Any:
    function.__name__ = function.__qualname__ = op
    function.__doc__ = f"{meaning}, exact and rounded once. See `reduce` for the keywords."
    return function


def _of_one(op: str, meaning: str) -> _OfOne:
    def function(x: Any, **keywords: Unpack[_Keywords]) -> Any:
        return _core.compute(_place_of(x), op, x, None, keywords)[0]

    return _named(function, op, meaning)


def _of_two(op: str, meaning: str) -> _OfTwo:
    def function(x: Any, y: Any, **keywords: Unpack[_Keywords]) -> Any:
        return _core.compute(_place_of(x), op, x, y, keywords)[0]

    return _named(function, op, meaning)


sum = _of_one("sum", "The sum")
asum = _of_one("asum", "The sum of absolute values")
sumsq = _of_one("sumsq", "The sum of squares")
norm = _of_one("norm", "The root of the sum of squares")
mean = _of_one("mean", "The mean")
rms = _of_one("rms", "The root of the mean square")
var = _of_one("var", "The variance, with n - ddof as its divisor")
std = _of_one("std", "The root of the variance")
skew = _of_one("skew", "The skewness")
kurtosis = _of_one("kurtosis", "The excess kurtosis")
min = _of_one("min", "The least element")
max = _of_one("max", "The greatest element")
range = _of_one("range", "The greatest element less the least")
absmin = _of_one("absmin", "The least absolute value")
absmax = _of_one("absmax", "The greatest absolute value")
argmin = _of_one("argmin", "The index of the first least element")
argmax = _of_one("argmax", "The index of the first greatest element")
count = _of_one("count", "The number of elements")
nans = _of_one("nans", "The number of NaNs")
infs = _of_one("infs", "The number of infinities")
nonzero = _of_one("nonzero", "The number of elements that are not zero")

dot = _of_two("dot", "The sum of the products of x and y")
cov = _of_two("cov", "The covariance, with n - ddof as its divisor")
corr = _of_two("corr", "Pearson's correlation")
slope = _of_two("slope", "The slope of the least-squares line of x against y")
cosine = _of_two("cosine", "The cosine of the angle between x and y")
dist = _of_two("dist", "The norm of x - y")
reldist = _of_two("reldist", "The norm of x - y over that of y")
maxdiff = _of_two("maxdiff", "The greatest |x - y|")
argdiff = _of_two("argdiff", "The index of the first greatest |x - y|")
ulps = _of_two("ulps", "The greatest distance between x and y, in steps of their dtype")
differ = _of_two("differ", "The number of pairs that differ")
