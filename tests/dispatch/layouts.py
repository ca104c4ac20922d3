"""Arrays for each way that work is laid out, with sizes on both sides of where the kernels change their method."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from random import Random

import cells
import numpy as np
from formats import DTYPES, Dtype, Number, write_safetensors
from oracle import Cell

SHAPES: dict[str, list[tuple[int, ...]]] = {
    "rows": [
        *[(40, 1), (60, 2), (90, 3), (300, 4), (60, 5), (260, 7), (90, 8), (50, 9)],
        *((40, length) for length in (16, 17, 32, 33, 64)),
        *[(3, 0), (16, 130), (5, 255), (5, 256), (5, 257), (8, 520), (5, 1030), (3, 4100), (1, 17000)],
    ],
    "columns": [
        (2, 270),
        (8, 70),
        (9, 33),
        (0, 3),
        (40, 32),
        (17, 300),
        (700, 3),
        (2100, 2),
        (30, 256),
        (256, 17),
        (257, 17),
        (20, 4, 3),
        (3, 70, 7),
    ],
    "stretches": [
        *[(2, 40, 2), (5, 9, 7), (3, 6, 70), (9, 2, 300), (4, 3, 5, 6), (2, 2, 70, 3)],
        *[(5, 2, 210), (7, 2, 31, 5)],
        *[(131, 3, 2), (12, 11, 7), (23, 2, 3, 5), (5, 2, 3, 40)],
    ],
}
AXES = {"rows": [-1], "columns": [-2], "stretches": [0, 2]}
SHORT = [0, 0, 1, 2, 3, 4, 5, 7, 8]
MIXED = [*SHORT, 9, 16, 31, 63, 64, 65, 130]
LAYOUTS = [*SHAPES, "offsets", "keys", "group"]


@dataclass
class Array:
    """A file, and for each cell in output order its key, its places in x and its indices."""

    path: Path
    dtype: Dtype
    y_dtype: Dtype
    x: list[Number]
    y: dict[str, list[Number]]  # for each way of pairing, in the order of x
    places: list[list[int]]
    indices: list[list[int]]
    keys: list[int]
    known: dict[tuple, list[Cell]] = field(default_factory=dict)

    def cells(self, pairing: str, skip_nan: bool, missing: Number) -> list[Cell]:
        rules, y = (pairing, skip_nan, missing), self.y.get(pairing)
        if rules not in self.known:
            self.known[rules] = [
                Cell([self.x[i] for i in places], [y[i] for i in places] if y else [], indices, skip_nan, missing)
                for places, indices in zip(self.places, self.indices)
            ]
        return self.known[rules]


@dataclass
class Plan:
    shape: tuple[int, ...]
    places: list[list[int]]
    indices: list[list[int]]
    keys: list[int] = field(default_factory=list)
    operand: tuple[Dtype, np.ndarray] | None = None
    reduced_shape: tuple[int, ...] = ()


def along_axes(shape: tuple[int, ...], axes: list[int]) -> Plan:
    reduced = tuple(shape[axis] for axis in axes)
    moved = np.moveaxis(np.arange(math.prod(shape)).reshape(shape), axes, range(-len(axes), 0))
    count = math.prod(moved.shape[: -len(axes)])
    places = moved.reshape(count, math.prod(reduced)).tolist()
    return Plan(shape, places, [list(range(math.prod(reduced)))] * count, reduced_shape=reduced)


def ragged(rng: Random, layout: str, lengths: list[int], columns: int, key_dtype: Dtype) -> Plan:
    lengths = [length for length in lengths if length or layout == "offsets"]
    offsets = [0, *accumulate(lengths)]
    order, keys = list(range(offsets[-1])), [i * 7 % 5 for i in range(len(lengths))]
    if layout == "group":
        rng.shuffle(order)
        keys = [3 * i - 100 for i in range(len(lengths))]
    rows = [sorted(order[begin:end]) for begin, end in zip(offsets, offsets[1:])]
    plan = Plan(
        (len(order), columns) if columns > 1 else (len(order),),
        [[row * columns + column for row in own] for own in rows for column in range(columns)],
        [own for own in rows for _ in range(columns)],
    )
    if layout == "offsets":
        plan.operand = DTYPES["i64"], np.array(offsets)
    else:
        plan.keys = [key for key in keys for _ in range(columns)]
        plan.operand = DTYPES["i32"] if layout == "group" else key_dtype, np.repeat(keys, lengths)[np.argsort(order)]
    return plan


def plans(rng: Random, layout: str, large: bool) -> Iterator[Plan]:
    if layout in SHAPES:
        for shape in SHAPES[layout]:
            yield along_axes(
                shape if large or math.prod(shape) < 2400 else tuple(n // 4 + 1 for n in shape), AXES[layout]
            )
        return
    mixed = rng.choices(MIXED, k=100)
    if large:
        mixed += {"offsets": [511, 512, 1021, 1022, 8192, 8200, 12288, 12289], "keys": [8200], "group": [1] * 4100}[
            layout
        ]
    rng.shuffle(mixed)
    yield ragged(rng, layout, mixed, 1, DTYPES[rng.choice(["uint8", "i16", "i32", "i64"])])
    yield ragged(rng, layout, rng.choices(SHORT, k=300 if large else 40), 1, DTYPES["i64"])
    yield ragged(rng, layout, [*rng.choices(MIXED, k=10), 300], 3, DTYPES["uint8"])
    yield ragged(rng, layout, rng.choices(SHORT, k=4) + [9], 70, DTYPES["i16"])


def fill(rng: Random, plan: Plan, dtype: Dtype, path: Path) -> Array:
    size = math.prod(plan.shape)
    y_dtype = dtype if rng.random() < 0.8 else rng.choice(list(DTYPES.values()))
    x, same, vector = np.zeros(size, object), np.zeros(size, object), np.zeros(size, object)
    for places in plan.places:
        x[places] = cells.values(rng, dtype, len(places))
        same[places] = cells.partners(rng, y_dtype, len(places))
    order = np.array(rng.sample(range(size), size), int)
    tensors = {
        "x": (dtype, x.reshape(plan.shape)),
        "same": (y_dtype, same.reshape(plan.shape)),
        "gather": (y_dtype, same[order]),
        "index": (DTYPES["i32"], np.argsort(order).reshape(plan.shape)),
    }
    if plan.operand:
        tensors["cuts"] = plan.operand
    else:
        y = np.array(cells.partners(rng, y_dtype, math.prod(plan.reduced_shape)), object)
        tensors["vector"] = y_dtype, y.reshape(plan.reduced_shape)
        for places in plan.places:
            vector[places] = y
    write_safetensors(path, tensors)
    pairings = {"same": same.tolist(), "gather": same.tolist(), "vector": vector.tolist()}
    return Array(path, dtype, y_dtype, x.tolist(), pairings, plan.places, plan.indices, plan.keys)


def arrays(rng: Random, layout: str, dtype: Dtype, large: bool, folder: Path) -> list[Array]:
    made = enumerate(plans(rng, layout, large))
    return [fill(rng, plan, dtype, folder / f"{dtype.name}-{layout}-{number}") for number, plan in made]


def flags(layout: str) -> list[str]:
    return ["--axis", ",".join(map(str, AXES[layout]))] if layout in AXES else [f"--{layout}", ":cuts"]
