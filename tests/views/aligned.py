"""Random jobs on grids whose files order their axes differently, against NumPy: aligned.py PROGRAM SEED COUNT."""

import itertools
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Random = np.random.Generator


@dataclass
class Grid:
    """Each axis's coordinate is 0, 1, 2 and so on, but that of time starts at `day`."""

    values: np.ndarray
    axes: list[str]
    day: int = 0

    def along(self, axes: list[str]) -> np.ndarray:
        moved = self.values.transpose([self.axes.index(axis) for axis in axes if axis in self.axes])
        return np.expand_dims(moved, [i for i, axis in enumerate(axes) if axis not in self.axes])


def write_array(folder: Path, rng: Random, values: np.ndarray, axes: list[str], **attributes: Any) -> None:
    size = [int(rng.integers(1, length + 1)) for length in values.shape]
    fill = attributes.pop("fill", None)
    fixed = {"zarr_format": 2, "order": "C", "compressor": None, "filters": None, "fill_value": fill}
    folder.mkdir(parents=True)
    (folder / ".zarray").write_text(json.dumps(dict(fixed, dtype=values.dtype.str, shape=values.shape, chunks=size)))
    (folder / ".zattrs").write_text(json.dumps(dict(attributes, _ARRAY_DIMENSIONS=axes)))
    padded = np.pad(values, [(0, -n % s) for n, s in zip(values.shape, size, strict=True)])
    for at in itertools.product(*(range(n // s) for n, s in zip(padded.shape, size, strict=True))):
        part = padded[tuple(slice(i * s, i * s + s) for i, s in zip(at, size, strict=True))]
        (folder / ".".join(map(str, at))).write_bytes(part.tobytes())


def shuffled(rng: Random, axes: list[str]) -> list[str]:
    return [axes[i] for i in rng.permutation(len(axes))]


def write_store(name: str, rng: Random, grids: dict[str, Grid], *, as_is: bool = False, fixed: str = "") -> None:
    """Unless `as_is`, the axes come in any order, and all but the `fixed` one run either way."""
    shutil.rmtree(name, ignore_errors=True)
    lengths = {axis: n for grid in grids.values() for axis, n in zip(grid.axes, grid.values.shape, strict=True)}
    steps = {axis: 1 if as_is or axis == fixed else int(rng.choice([1, -1])) for axis in lengths}
    for key, grid in grids.items():
        axes = grid.axes if as_is else shuffled(rng, grid.axes)
        values = grid.along(axes)[tuple(slice(None, None, steps[axis]) for axis in axes)]
        write_array(Path(name, key), rng, values, axes, **({"fill": -1} if key == "key" else {}))
    for axis, length in lengths.items():
        marks, attributes = np.arange(length), {}
        if axis == "time":
            origin, (unit, factor) = int(rng.integers(0, 9)), [("days", 1), ("hours", 24)][rng.integers(2)]
            marks = (marks + next(iter(grids.values())).day - origin) * factor
            attributes = {"units": f"{unit} since 2001-01-0{origin + 1}"}
        marks = marks.astype(rng.choice(["i4", "f4", "f8"]))
        write_array(Path(name, axis), rng, marks[:: steps[axis]], [axis], **attributes)
    Path(name, ".zgroup").write_text('{"zarr_format": 2}')


def draw(rng: Random, x: Grid, axes: list[str], low: int, high: int) -> Grid:
    return Grid(rng.integers(low, high, [x.values.shape[x.axes.index(axis)] for axis in axes]).astype("i2"), axes)


def write_inputs(rng: Random, grids: dict[str, Grid]) -> list[str]:
    """Cuts them into files along time. The first file lays out the axes of the whole."""
    days = grids["x"].values.shape[grids["x"].axes.index("time")]
    cuts = [0, *sorted({int(n) for n in rng.integers(1, days + 1, rng.integers(3))} | {days})]
    for number, (first, end) in enumerate(itertools.pairwise(cuts)):
        parts = {}
        for key, grid in grids.items():
            values = grid.values[tuple(slice(first, end) if axis == "time" else slice(None) for axis in grid.axes)]
            parts[key] = Grid(values.astype(rng.choice(["f4", "f8"])) if key == "x" else values, grid.axes, first)
        write_store(f"in{number}", rng, parts, as_is=number == 0, fixed="time")
    return [*(f"in{number}:x" for number in range(len(cuts) - 1)), "--concat"]


def cells_of_keys(keys: np.ndarray, flag: str) -> list[tuple[int, np.ndarray]]:
    present = np.flatnonzero(keys != -1)
    if flag == "--group":
        return [(key, np.flatnonzero(keys == key)) for key in np.unique(keys[present])]
    return [(key, np.array(list(rows))) for key, rows in itertools.groupby(present, lambda row: int(keys[row]))]


def reduce(op: str, terms: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
    if op != "distinct":
        return np.asarray(np.nansum(terms, axes, keepdims=True))
    seen = [(terms == value).any(axes, keepdims=True) for value in range(-9, 10)]
    return np.asarray(np.sum(seen, 0))


def check(program: str, rng: Random) -> None:
    axes = shuffled(rng, ["time", *["lat", "lon", "level"][: rng.integers(1, 4)]])
    x = Grid(rng.integers(-9, 10, rng.integers(1, 8, len(axes))).astype("f8"), axes)
    op, cut, key_axis = rng.choice(["sum", "dot", "distinct"]), rng.choice(["", "--group", "--keys"]), rng.choice(axes)
    flags = {"y": "--with"} if op == "dot" else {"w": "--weights"} if op == "sum" else {}
    flags |= {"mask": "--where"} if rng.random() < 0.4 and cut != "--group" else {}
    grids = {name: draw(rng, x, shuffled(rng, axes)[: rng.integers(1, len(axes) + 1)], 0, 4) for name in flags}
    if cut:
        flags["key"], grids["key"] = cut, draw(rng, x, [str(key_axis)], int(rng.integers(-1, 1)), 3)

    own = {name: grid for name, grid in grids.items() if rng.random() < 0.5}
    job = [op, *write_inputs(rng, {"x": x, **own})]
    for name, grid in grids.items():
        if name not in own:
            write_store(name, rng, {name: grid}, fixed="time" if name == "y" else "")
        job += [flags[name], f":{name}" if name in own else f"{name}:{name}"]

    terms = x.values
    for name in grids.keys() - {"key"}:
        factor = grids[name].along(axes)
        terms = terms * (np.where(factor, 1, np.nan) if name == "mask" else factor)
    ranges = {axis: slice(None) for axis in axes}
    if rng.random() < 0.4:
        axis = axes[rng.integers(len(axes))]
        ranges[axis] = slice(int(rng.integers(x.values.shape[axes.index(axis)])), None, int(rng.integers(1, 3)))
        job += ["--slice", f"{axis}={ranges[axis].start}::{ranges[axis].step}"]
    terms = terms[tuple(ranges.values())]

    reduced = [axis for axis in axes if rng.random() < 0.5 and not (cut and axis == key_axis)]
    job += ["--axis", ",".join(reduced) or "[]", "-o", "out.npz", "--no-name", "-q"]
    subprocess.run([program, *job], check=True)
    got, numbers = np.load("out.npz"), tuple(axes.index(axis) for axis in reduced)
    if cut:
        place, cells = axes.index(key_axis), cells_of_keys(grids["key"].values[ranges[key_axis]], cut)
        empty = reduce(op, terms, numbers).take([], place)
        parts = [reduce(op, terms.take(rows, place), (*numbers, place)) for _, rows in cells]
        want = np.concatenate([empty, *parts], place)
        assert list(got["key"]) == [key for key, _ in cells], job
    else:
        want = reduce(op, terms, numbers)
    assert np.array_equal(got[op], want.squeeze(numbers)), job


if __name__ == "__main__":
    generator = np.random.default_rng(int(sys.argv[2]))
    for _ in range(int(sys.argv[3])):
        check(sys.argv[1], generator)
