"""Random jobs with --sel and keys of several axes, whole and in shards, against NumPy.

Usage: selected.py PROGRAM SEED COUNT, in a folder for its files."""

from __future__ import annotations

import subprocess
import sys
from typing import Any

import numpy as np
from series import netcdf

AXES = ["a", "b", "c", "d"]


def on_axes(rng: Any, shape: tuple[int, ...], axes: list[int], most: int) -> tuple[Any, Any]:
    """A variable on those axes, in any order, and its values broadcast to the shape."""
    values = rng.integers(0, most, [n if axis in axes else 1 for axis, n in enumerate(shape)]).astype("i2")
    order = list(rng.permutation(len(axes)))
    stored = values.reshape([shape[axis] for axis in axes]).transpose(order)
    return (" ".join(AXES[axes[k]] for k in order), stored), np.broadcast_to(values, shape)


def some_axes(rng: Any, rank: int) -> list[int]:
    return sorted(rng.choice(rank, rng.integers(1, rank + 1), replace=False).tolist())


def expected(x: Any, weights: Any, keys: Any, key_axes: list[int]) -> list[str]:
    """The groups stand where the first of the keys' axes stood."""
    labels = np.unique(keys)
    sums = np.stack([np.where(keys == label, x * weights, 0).sum(tuple(key_axes)) for label in labels], key_axes[0])
    return [f"{labels[index[key_axes[0]]]}\t{sums[index]}" for index in np.ndindex(sums.shape)]


def check(program: str, rng: Any) -> None:
    shape = tuple(rng.integers(2, 9, rng.integers(2, 5)).tolist())
    key_axes = some_axes(rng, len(shape))
    x = rng.integers(-99, 99, shape).astype("i4")
    (key, keys), (weight, weights) = (on_axes(rng, shape, axes, 4) for axes in (key_axes, some_axes(rng, len(shape))))
    marks = {AXES[axis]: (AXES[axis], rng.permutation(n).astype("f8")) for axis, n in enumerate(shape)}
    netcdf("x.nc", v=(" ".join(marks), x), key=key, weight=weight, **marks)
    job, sides = [program, "sum", "x.nc:v", "--group", ":key", "--weights", ":weight"], [x, weights, keys]
    for axis in some_axes(rng, len(shape)):
        low, high = sorted(rng.integers(0, shape[axis], 2))
        job += ["--sel", f"{AXES[axis]}={low}:{high}"]
        taken = (marks[AXES[axis]][1] >= low) & (marks[AXES[axis]][1] <= high)
        sides = [side.compress(taken, axis) for side in sides]
    want = expected(sides[0], sides[1], sides[2], key_axes)
    states = b"".join(subprocess.check_output([*job, "--partial", "--shard", f"{i}/3"]) for i in range(3))
    for got in subprocess.check_output(job), subprocess.check_output([program, "merge"], input=states):
        assert got.decode().splitlines() == want, " ".join(job)


if __name__ == "__main__":
    for number in range(int(sys.argv[3])):
        check(sys.argv[1], np.random.default_rng([int(sys.argv[2]), number]))
