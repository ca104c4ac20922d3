"""Checks one result against rational arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np


def _is_nearest(got: Any, exact: Fraction, power: int = 1) -> bool:
    """Whether `exact` lies between the midpoints on each side of `got`, raised to `power`."""
    sides = [np.nextafter(got, type(got)(end)) for end in (-np.inf, np.inf)]
    low, high = ((Fraction(float(got)) + Fraction(float(side))) / 2 for side in sides)
    return low**power <= exact <= high**power


def agrees(op: str, got: Any, x: Sequence[float], y: Sequence[float] = ()) -> bool:
    """`got` is a NumPy scalar. NaNs in x are left out, as with --skip-nan."""
    values = [Fraction(value) for value in x if not np.isnan(value)]
    if op == "argmax":
        return int(got) == values.index(max(values))
    if op == "dot":
        return _is_nearest(got, sum((a * Fraction(b) for a, b in zip(values, y, strict=True)), Fraction()))
    total = sum(values, Fraction())
    if op == "sum":
        return _is_nearest(got, total)
    squares = sum((value**2 for value in values), Fraction())
    if op == "norm":
        return _is_nearest(got, squares, 2)
    return _is_nearest(got, squares / len(values) - (total / len(values)) ** 2)
