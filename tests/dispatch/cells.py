"""Seeded values for one cell, built so that a single lost bit shows in a rounded result.

A lost bit shows where large values cancel, or where the exact result is on a tie or just beside one.
"""

from __future__ import annotations

import math
from random import Random

from formats import Dtype, Number

# Exponents at which something changes: the guards on addends (900), on products (900, so 450 for a factor) and on
# balls (280, so 140), and the ends of each result type's range, also for squares.
EDGES = [
    900,
    450,
    280,
    140,
    1024,
    512,
    128,
    64,
    16,
    8,
    -900,
    -450,
    -280,
    -140,
    -1022,
    -1074,
    -537,
    -126,
    -149,
    -14,
    -24,
]
RESULT_PRECISIONS = [53, 53, 24, 24, 11, 8]


def anchor(rng: Random, dtype: Dtype) -> int:
    if rng.random() < 0.5:
        return rng.randint(-2, min(dtype.top, 60))
    edges = [edge for edge in EDGES if dtype.tiniest <= edge <= dtype.top] + [dtype.top, dtype.tiniest]
    return rng.choice(edges) + rng.randint(-2, 2)


def below(rng: Random, dtype: Dtype, top: int) -> float:
    """A value just under 2^top that uses all of its bits."""
    mantissa = rng.getrandbits(dtype.precision) | 1 | 1 << (dtype.precision - 1)
    return dtype.fit(mantissa if rng.getrandbits(1) else -mantissa, top - dtype.precision)


def cancelling(rng: Random, dtype: Dtype, count: int, tops: list[int]) -> list[float]:
    half = [below(rng, dtype, rng.choice(tops)) for _ in range(count // 2)]
    return half + [-value for value in half] + [0.0] * (count % 2)


def ordinary(rng: Random, dtype: Dtype, count: int) -> list[float]:
    top, spread = anchor(rng, dtype), rng.choice([0, 1, 4, 4, 30, 100, dtype.top - dtype.tiniest])
    values = [below(rng, dtype, top - rng.randint(0, spread)) for _ in range(count)]
    return [abs(value) for value in values] if rng.random() < 0.3 else values


def ladder(rng: Random, dtype: Dtype, count: int) -> list[float]:
    """Rungs about as far apart as one, two or three doubles can span. All but the lowest cancel."""
    tops = [anchor(rng, dtype)]
    for _ in range(rng.choice([1, 1, 2, 3, 4, 5])):
        gap = (53 * rng.choice([1, 1, 2, 3]) - rng.choice([0, dtype.precision])) // rng.choice([1, 1, 2])
        tops.append(tops[-1] - gap + rng.randint(-2, 6))
    lift = max(0, min(dtype.top - tops[0], dtype.tiniest + dtype.precision - tops[-1]))
    tops = [top + lift for top in tops]
    return [below(rng, dtype, tops[-1]), *cancelling(rng, dtype, count - 1, tops[:-1])]


def tie(rng: Random) -> int:
    """Halfway between two neighbours of some result type; at times the upper one starts a new binade."""
    precision = rng.choice(RESULT_PRECISIONS)
    return (2 << precision) - 1 if rng.random() < 0.2 else rng.getrandbits(precision) | 1 | 1 << precision


def nudged(rng: Random, target: int) -> int:
    """Scaled by a power of 4, and at times moved by the least amount."""
    return (target << 2 * rng.choice([1, 10, 14, 15, 26, 27, 40, 54, 80])) + rng.choice([-1, 0, 1])


def sum_on_tie(rng: Random, dtype: Dtype, count: int) -> list[float]:
    """The sum, or the mean, is on a tie or beside it."""
    rest, top = nudged(rng, tie(rng) * rng.choice([1, count])), anchor(rng, dtype)
    exponent, sign = top - rest.bit_length(), rng.choice([-1, 1])
    values: list[float] = []
    while rest and len(values) < count:
        cut = max(0, rest.bit_length() - dtype.precision)
        piece = (rest + (1 << cut >> 1)) >> cut
        values.append(dtype.fit(sign * piece, exponent + cut))
        rest -= piece << cut
    return values + cancelling(rng, dtype, count - len(values), [top + rng.choice([-20, 0, 0, 30, 110])])


def squares_on_tie(rng: Random, dtype: Dtype, count: int) -> list[float]:
    """The sum of squares or the norm is on a tie or beside it; or, with each value mirrored, var or std is."""
    mirrored = count > 1 and rng.random() < 0.5
    rest = nudged(rng, tie(rng) ** rng.choice([1, 2]) * (2 * count if mirrored else 1))
    exponent = anchor(rng, dtype) - rest.bit_length() // 2
    values: list[float] = []
    while rest and len(values) + mirrored < count:
        root = math.isqrt(rest)
        cut = max(0, root.bit_length() - dtype.precision)
        value = dtype.fit(root >> cut, exponent + cut)
        values += [value, -value] if mirrored else [value]
        rest -= (root >> cut << cut) ** 2
    return values + [0.0] * (count - len(values))


def nearly_constant(rng: Random, dtype: Dtype, count: int) -> list[float]:
    """The variance is all cancellation, and each extreme comes many times."""
    mantissa, exponent = rng.getrandbits(dtype.precision) * rng.choice([-1, 1]), anchor(rng, dtype) - dtype.precision
    return rng.choices([dtype.fit(mantissa + step, exponent) for step in range(rng.randint(1, 3))], k=count)


def zeros(rng: Random, dtype: Dtype, count: int) -> list[float]:
    return rng.choices(rng.choice([[-0.0], [0.0, -0.0], [0.0, -0.0, dtype.fit(-1, dtype.tiniest)]]), k=count)


def special(rng: Random, dtype: Dtype, count: int) -> list[float]:
    kinds = [math.nan, -math.nan, 0.0] + ([] if dtype.name == "f8e4m3" else [math.inf, -math.inf])
    odd = rng.choices(rng.sample(kinds, rng.randint(1, 2)), k=min(count, rng.choice([1, 2, count // 3 + 1, count])))
    return odd + ordinary(rng, dtype, count - len(odd))


def integers(rng: Random, dtype: Dtype, count: int) -> list[int]:
    least, most = dtype.least, dtype.largest
    centre = rng.choice([0, 0, least, most, 2**53, -(2**53), 2**32, tie(rng)])
    spread = rng.choice([0, 1, 3, 1 << 11, 1 << 31, most])
    return [max(least, min(most, centre + rng.randint(-spread, spread))) for _ in range(count)]


MAKERS = [ordinary, ladder, sum_on_tie, squares_on_tie, nearly_constant, zeros, special]
WEIGHTS = [4, 8, 6, 4, 2, 1, 2]


def values(rng: Random, dtype: Dtype, count: int) -> list[Number]:
    if not dtype.precision or count == 0:
        return integers(rng, dtype, count)
    made = rng.choices(MAKERS, WEIGHTS)[0](rng, dtype, count)
    if rng.random() < 0.8:
        rng.shuffle(made)
    return made


def partners(rng: Random, dtype: Dtype, count: int) -> list[Number]:
    """The y of dot. A constant keeps the cancellation in x, and a power of two its ties as well."""
    if not dtype.precision or rng.random() < 0.3:
        return values(rng, dtype, count)
    return [rng.choice([1.0, -0.5, below(rng, dtype, 0), below(rng, dtype, anchor(rng, dtype))])] * count
