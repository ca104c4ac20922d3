"""Random jobs of full cells: two arrays, weights, conditions, --abs and lists of missing values, in every layout."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from random import Random

import cells
import layouts
import numpy as np
from chosen_oracle import (
    PAIR_OPS,
    SHAPE_OPS,
    WEIGHTED_OPS,
    WEIGHTED_PAIR_OPS,
    Asked,
    Pairs,
    covariation,
    shape_of,
    weighted,
)
from formats import DTYPES, RESULT_TYPES, Dtype, Number, write_safetensors
from oracle import Cell

PLAIN_OPS = "sum asum norm mean var min max range absmax argmin argmax count nans infs nonzero".split()
UNWEIGHTED_OPS = "count nans min max argmin argmax".split()
SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LIKELY_DTYPES = ["f32", "f32", "bf16", "f16", "f64", "i64"]
SHAPES: dict[str, list[tuple[int, ...]]] = {
    "rows": [(1, 9000), (9, 1024)],
    "columns": [(1100, 8), (70, 128), (3, 40, 64)],
}


def some_dtype(rng: Random) -> Dtype:
    return DTYPES[rng.choice(LIKELY_DTYPES if rng.random() < 0.8 else list(DTYPES))]


def tame(rng: Random, dtype: Dtype, count: int) -> list[Number]:
    """What the fast paths take, with now and then a value that they must hand on."""
    if not dtype.precision:
        return [max(dtype.least, min(dtype.largest, rng.randint(-999, 999))) for _ in range(count)]
    spread = rng.choice([0, 6, 6, 30, 70])
    values = [cells.below(rng, dtype, 2 - rng.randint(0, spread)) for _ in range(count)]
    for _ in range(rng.choice([0, 0, 1, count // 9]) if count else 0):
        values[rng.randrange(count)] = rng.choice([0.0, -0.0, dtype.fit(1, dtype.tiniest), dtype.largest, math.nan])
    return values


def near(rng: Random, dtype: Dtype, value: Number) -> Number:
    if not dtype.precision:
        return max(dtype.least, min(dtype.largest, value + rng.randint(-2, 2)))
    fraction, exponent = math.frexp(value if math.isfinite(value) else 1)
    return dtype.fit(int(math.ldexp(fraction, dtype.precision)) + rng.randint(-3, 3), exponent - dtype.precision)


@dataclass
class Job:
    """Each list has a value for each element of x, in C order."""

    rng: Random
    plan: layouts.Plan
    asked: Asked
    flags: list[str]
    tensors: dict[str, tuple[Dtype, np.ndarray]] = field(default_factory=dict)
    ops: list[str] = field(default_factory=list)
    x: list[Number] = field(default_factory=list)
    y: list[Number] = field(default_factory=list)
    weights: list[Number] = field(default_factory=list)
    missing: list[Number] = field(default_factory=list)
    rejected: set[int] = field(default_factory=set)
    unadmitted: set[int] = field(default_factory=set)

    def values(self, dtype: Dtype, count: int) -> list[Number]:
        return (tame if self.rng.random() < 0.6 else cells.values)(self.rng, dtype, count)

    def by_cells(self, dtype: Dtype) -> list[Number]:
        made = np.zeros(math.prod(self.plan.shape), object)
        for places in self.plan.places:
            made[places] = self.values(dtype, len(places))
        return list(made)

    def fitted_shape(self) -> tuple[int, ...]:
        share = self.rng.choice([0.5, 1])
        return tuple(length if self.rng.random() < share else 1 for length in self.plan.shape)

    def store(self, name: str, dtype: Dtype, values: list[Number], shape: tuple[int, ...]) -> list[Number]:
        array = np.array(values, object).reshape(shape)
        self.tensors[name] = dtype, array
        return list(np.broadcast_to(array, self.plan.shape).flat)

    def add_partners(self) -> None:
        rng, dtype = self.rng, self.asked.dtype
        y_dtype, share = dtype if rng.random() < 0.75 else some_dtype(rng), rng.choice([0, 0.02, 0.9, None, None])
        if y_dtype == dtype and share is not None:
            y = [near(rng, dtype, value) if rng.random() < share else value for value in self.x]
        else:
            y = self.by_cells(y_dtype)
        self.y = self.store("y", y_dtype, y, self.plan.shape)
        self.asked.integers &= not y_dtype.precision
        self.asked.atol, self.asked.rtol = rng.choice([0, 0, 1, 1e-3]), rng.choice([0, 0, 0.5, 2.0**-dtype.precision])
        self.flags += ["--with", ":y", f"--atol={self.asked.atol!r}", f"--rtol={self.asked.rtol!r}"]
        ops = PAIR_OPS if y_dtype == dtype else PAIR_OPS[:-1]
        self.ops = rng.sample(ops, rng.choice([1, 3, len(ops)])) + rng.sample(
            ["dot", *PLAIN_OPS], rng.choice([0, 0, 2])
        )

    def add_weights(self) -> None:
        dtype = self.rng.choice([self.asked.dtype, some_dtype(self.rng)])
        shape, zeros = self.fitted_shape(), self.rng.choice([0, 0.3])
        weights = [
            min(abs(value), dtype.largest) if value == value and self.rng.random() >= zeros else 0
            for value in self.values(dtype, math.prod(shape))
        ]
        self.weights = self.store("w", dtype, weights, shape)
        self.asked.integers &= not dtype.precision
        self.flags += ["--weights", ":w"]
        self.ops = self.rng.sample(WEIGHTED_OPS, self.rng.choice([1, 1, 4]))
        self.ops += self.rng.sample(UNWEIGHTED_OPS, self.rng.choice([0, 2]))

    def add_weighted_partners(self) -> None:
        self.add_weights()
        dtype = self.rng.choice([self.asked.dtype, some_dtype(self.rng)])
        self.y = self.store("y", dtype, self.by_cells(dtype), self.plan.shape)
        self.flags += ["--with", ":y"]
        self.ops = self.ops[: self.rng.choice([0, 9])] + self.rng.sample(WEIGHTED_PAIR_OPS, self.rng.choice([1, 3]))

    def add_condition(self, name: str) -> None:
        """With no name, it is on the element itself."""
        rng, shape = self.rng, self.fitted_shape() if name else self.plan.shape
        dtype = rng.choice([DTYPES["bool"], DTYPES["int8"], some_dtype(rng)]) if name else self.asked.dtype
        values = self.store(name, dtype, tame(rng, dtype, math.prod(shape)), shape) if name else self.x
        sign, bound = rng.choice(list(SIGNS)), rng.choice([0, *(v for v in values[:5] if math.isfinite(v))])
        half = not dtype.precision and bound >= 0 and rng.random() < 0.3
        self.flags += [f"--where={':' * bool(name)}{name}{sign}{bound!r}{'.5' * half}"]
        bound += Fraction(1, 2) if half else 0
        failed = {i for i, v in enumerate(values) if v != v or v in self.missing or not SIGNS[sign](v, bound)}
        self.rejected |= failed
        self.unadmitted |= failed if math.prod(shape[1:]) == 1 else set()

    def line(self, places: list[int], indices: list[int]) -> list[str]:
        skips, asked = "--skip-nan" in self.flags, self.asked
        kept = [
            (place, index)
            for place, index in zip(places, indices)
            if place not in self.rejected and (not self.weights or self.weights[place] not in [0, *self.missing])
        ]
        x = [math.nan if self.x[place] in self.missing else self.x[place] for place, _ in kept]
        x = list(map(abs, x)) if "--abs" in self.flags else x
        other = [(self.y or self.weights or self.x)[place] for place, _ in kept]
        other = [math.nan if value in self.missing else value for value in other] if self.y else other
        cell = Cell(x, other, [index for _, index in kept], skips, None)
        taken = [(a, b, index) for a, b, (_, index) in zip(x, other, kept) if not skips or (a == a and b == b)]
        sides: list[list[Number]] = [[each[k] for each in taken] for k in range(3)]
        pairs = Pairs(*sides) if "y" in self.tensors else None
        weights = [self.weights[place] if self.weights else 1 for place, _ in kept]

        def text(op: str) -> str:
            if op in SHAPE_OPS:
                return shape_of(op, [value for value in x if not skips or value == value], asked)
            if "w" in self.tensors and op in WEIGHTED_PAIR_OPS:
                of_pairs = [w for a, b, w in zip(x, other, weights) if not skips or (a == a and b == b)]
                return covariation(op, sides[0], sides[1], of_pairs, asked)
            if pairs and op in PAIR_OPS:
                return pairs.text(op, asked)
            if "w" in self.tensors and op in WEIGHTED_OPS:
                own = [(a, w) for a, w in zip(x, weights) if not skips or a == a]
                return weighted(op, [a for a, _ in own], [w for _, w in own], asked)
            return cell.text(
                op, asked.integers if op == "dot" else not asked.dtype.precision, asked.out_dtype, asked.ddof
            )

        return [text(op) for op in self.ops]

    def expected(self) -> Iterator[tuple[str, str]]:
        for number, (places, indices) in enumerate(zip(self.plan.places, self.plan.indices)):
            if "--group" not in self.flags or not self.unadmitted.issuperset(places):
                key = [str(key) for key in self.plan.keys[number : number + 1]]
                yield "\t".join(key + self.line(places, indices)), f"cell {number}"


def some_plan(rng: Random, layout: str) -> layouts.Plan:
    if layout in SHAPES and rng.random() < 0.6:
        return layouts.along_axes(rng.choice(SHAPES[layout]), layouts.AXES[layout])
    if layout in layouts.SHAPES:
        shapes = [shape for shape in layouts.SHAPES[layout] if math.prod(shape) < 9000]
        return layouts.along_axes(rng.choice(shapes), layouts.AXES[layout])
    return rng.choice(list(layouts.plans(rng, layout, False)))


def command(seed: str, path: Path) -> tuple[list[str], list[tuple[str, str]]]:
    """Its arguments, and each line that it must print."""
    rng = Random(seed)
    layout, dtype = rng.choice(["rows", "rows", "columns", "columns", *layouts.LAYOUTS]), some_dtype(rng)
    asked = Asked(dtype, not dtype.precision, rng.choice([None] * 6 + RESULT_TYPES), rng.choice([0, 0, 1]))
    job = Job(
        rng, some_plan(rng, layout), asked, layouts.flags(layout), ops=rng.sample(PLAIN_OPS, rng.choice([1, 1, 2, 4]))
    )
    job.x = job.store("x", dtype, job.by_cells(dtype), job.plan.shape)
    job.missing = rng.choice([[]] * 6 + [[0], [1, 0]])
    kind = rng.choice(["pairs", "pairs", "pairs", "weights", "weights", "both", "conditions", "conditions"])
    if kind != "conditions":
        {"pairs": job.add_partners, "weights": job.add_weights, "both": job.add_weighted_partners}[kind]()
    if "w" not in job.tensors and rng.random() < 0.3:
        job.ops += rng.sample(SHAPE_OPS, rng.choice([1, 2]))
    for name in rng.sample(["", "a", "b"], rng.choice([1, 1, 2] if kind == "conditions" else [0, 0, 1])):
        job.add_condition(name)
    job.flags += ["--abs"] * (rng.random() < 0.2) + ["--skip-nan"] * (bool(job.missing) or rng.random() < 0.4)
    job.flags += ["--missing", ",".join(map(str, job.missing))] * bool(job.missing) + ["--ddof", str(asked.ddof)]
    job.flags += ["--out-dtype", asked.out_dtype] if asked.out_dtype else []
    job.flags += rng.choice([[], [], ["--chunk", "4K"]]) + ["--runs", str(rng.choice([1, 1, 1, 2, 7]))]
    write_safetensors(path, {**job.tensors, **({"cuts": job.plan.operand} if job.plan.operand else {})})
    return [",".join(job.ops), "--no-name", "-q", "--select", "x", *job.flags, str(path)], list(job.expected())
