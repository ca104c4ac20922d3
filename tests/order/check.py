"""Random jobs of percentiles, distinct, counts and hist, against exact fractions."""

from __future__ import annotations

import argparse
import bisect
import math
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

DTYPES = "f8 f4 f4 f2 i1 i2 i4 i8 u1 u2 u4 u8 ?".split()
OPS = "median p0 p100 p25 p99.9 p0.001 p33.33333333333333333 distinct count".split()
Lines = list[list[Any]]


def rounded(x: Fraction, code: str) -> float:
    """To nearest with ties to even, in NumPy's float type of that code."""
    kind = np.finfo(code)
    size = abs(x)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, int(kind.minexp)) - int(kind.nmant))
    size = round(size / unit) * unit
    return (math.inf if size > float(kind.max) else float(size)) * (-1 if x < 0 else 1)


def percentile(cell: list[Any], op: str, method: str, out: str | None) -> Any:
    """`out` is None for a result that stays an integer."""
    if not cell or any(x != x for x in cell):
        return math.nan
    ranked = sorted(cell, key=lambda x: (x, math.copysign(1, x)))
    place = (len(cell) - 1) * Fraction(op[1:] if op != "median" else 50) / 100
    a = ranked[math.ceil(place) if method == "higher" else math.floor(place)]
    b = ranked[math.floor(place) if method == "lower" else math.ceil(place)]
    if out is None:
        return int(a)
    if math.isinf(a) or math.isinf(b) or a == b == 0:
        return float(a + b)
    return rounded(Fraction(a) + place % 1 * (Fraction(b) - Fraction(a)), out)


def counts(cell: list[Any]) -> Lines:
    nans = sum(x != x for x in cell)
    lines = [[x, count] for x, count in sorted(Counter(x + 0 for x in cell if x == x).items())]
    return lines + [[math.nan, nans]] * (nans > 0)


def outward(x: Any, toward: float) -> Fraction:
    near = float(x)
    return Fraction(math.nextafter(near, toward) if near != x and (near < x) == (toward > 0) else near)


def histogram(cell: list[Any], edges: list[float]) -> Lines:
    bins = Counter(bisect.bisect_right(edges[:-1], x) - 1 for x in cell if edges and edges[0] <= x <= edges[-1])
    return [[edges[i], edges[i + 1], bins[i]] for i in range(len(edges) - 1)]


def spell(x: Any) -> str:
    return repr(x).removesuffix(".0")


class Job:
    """Its words, and the elements of its inputs with None for those that are left out."""

    def __init__(self, seed: int) -> None:
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.words: list[object] = ["-q", "-j", self.random.choice([1, 2, 5])]
        self.has_floats = False
        self.skips, self.absolute, self.positive = (self.random.random() < 0.3 for _ in range(3))
        self.missing = self.random.random() < 0.15
        self.words += ["--skip-nan"] * self.skips + ["--abs"] * self.absolute
        self.words += ["--where", ">-2"] * self.positive + ["--missing", "1"] * self.missing
        self.words += self.random.choice([[], [], ["--chunk", "4K"], ["--repeat", "2"]])

    def values(self, count: int) -> Any:
        dtype = np.dtype(self.random.choice(DTYPES))
        self.has_floats |= dtype.kind == "f"
        kind = self.random.choice(["bits", "finite", "close", "few", "sorted"])
        x = np.frombuffer(self.numbers.bytes(count * dtype.itemsize), "u1" if dtype.kind == "b" else dtype).copy()
        if dtype.kind == "b":
            return x > 99
        if kind == "close":
            near = self.random.choice([-9, 100, 2**53, 2**62]) if dtype.itemsize == 8 else 40
            return (near + self.numbers.integers(-30, 30, count)).astype(dtype)
        if kind == "few":
            pool = [0.0, -0.0, 1, np.inf, -np.inf, np.nan] if dtype.kind == "f" else [0, 1, np.iinfo(dtype).min]
            return self.numbers.choice(np.array(self.random.sample(pool, self.random.randint(1, 3)), dtype), count)
        if kind != "bits":
            x[~np.isfinite(x)] = 1
        return np.sort(x) if kind == "sorted" else x

    def save(self, name: str, x: Any) -> str:
        np.save(name, x)
        return name

    def add_input(self, name: str, shape: Sequence[int]) -> Any:
        x = self.values(math.prod(shape)).reshape(shape)
        self.words.append(self.save(name, np.array(x, order=self.random.choice(["C", "C", "F"]))))
        return np.array([self.chosen(element) for element in x.ravel().tolist()], object).reshape(shape)

    def chosen(self, x: Any) -> Any:
        if (self.positive and not x > -2) or (self.missing and x == 1) or (x != x and (self.skips or self.missing)):
            return None
        return abs(x) if self.absolute else int(x) if isinstance(x, bool) else x

    def flat(self) -> list[Any]:
        """One cell, of one input or a total."""
        inputs = self.random.choice([1, 1, 2, 4])
        self.words += ["--total"] * (inputs > 1)
        arrays = [self.add_input(f"{i}.npy", [self.random.choice([0, 1, 2, 40, 700, 4500])]) for i in range(inputs)]
        return [x for array in arrays for x in array if x is not None]

    def cut(self, rows: int) -> list[tuple[list[int], Any]]:
        """The key, if any, and the rows of each segment."""
        keys = self.numbers.integers(-2, 2, rows)
        kind = self.random.choice(["--every", "--offsets", "--keys", "--group"])
        if kind == "--group":
            self.words += [kind, self.save("keys.npy", keys)]
            return [([key], np.flatnonzero(keys == key)) for key in sorted(set(keys.tolist()))]
        every = self.random.randint(1, rows)
        cuts = {
            "--every": [*range(0, rows, every), rows],
            "--offsets": [0, *sorted(self.random.choices(range(rows + 1), k=6)), rows],
            "--keys": [0, *np.flatnonzero(np.diff(keys)) + 1, rows],
        }[kind]
        self.words += [kind, every if kind == "--every" else self.save("cuts.npy", keys if kind == "--keys" else cuts)]
        return [([int(keys[a])] if kind == "--keys" else [], np.arange(a, b)) for a, b in zip(cuts, cuts[1:])]

    def cells(self) -> list[tuple[list[int], list[Any]]]:
        if self.random.random() < 0.3:
            return [([], self.flat())]
        shape = self.random.choice([(900, 2), (3, 700), (40, 33), (70, 5), (4, 9, 11), (30, 1, 6, 3)])
        x = self.add_input("x.npy", shape)
        if self.random.random() < 0.3:
            mask = self.numbers.random([1, *shape[1:]]) < 0.7
            self.words += ["--where", self.save("mask.npy", mask)]
            x[~np.broadcast_to(mask, shape)] = None
        is_cut = self.random.random() < 0.5
        axes = sorted({*self.random.sample(range(len(shape)), 1 + (len(shape) > 2)), *[0] * is_cut})
        self.words += ["--axis", ",".join(map(str, axes))]
        kept = [axis for axis in range(len(shape)) if axis not in axes]
        segments = self.cut(shape[0]) if is_cut else [([], np.arange(shape[0]))]
        count = math.prod(shape[axis] for axis in kept)
        return [
            (key, [element for element in cell if element is not None])
            for key, rows in segments
            for cell in x[rows].transpose(kept + axes).reshape(count, x[rows].size // count)
        ]

    def statistics(self) -> Lines:
        ops = self.random.sample(OPS, self.random.randint(2, 4))
        method, code = self.random.choice(["linear", "linear", "lower", "higher"]), self.random.choice("8842")
        self.words = [",".join(ops), *self.words, "--method", method]
        self.words += ["--out-dtype", f"f{8 * int(code)}"] * (code != "8")
        cells = self.cells()
        out = f"f{code}" if self.has_floats or method == "linear" or code != "8" else None

        def result(op: str, cell: list[Any]) -> Any:
            return (
                len(cell)
                if op == "count"
                else len(counts(cell))
                if op == "distinct"
                else percentile(cell, op, method, out)
            )

        return [[*key, *(result(op, cell) for op in ops)] for key, cell in cells]

    def counts(self) -> Lines:
        self.words.insert(0, "counts")
        lines = counts(self.flat())
        return [[float(x) if self.has_floats else x, count] for x, count in lines]

    def hist(self) -> Lines:
        self.words.insert(0, "hist")
        cell = self.flat()
        finite = [x for x in cell if math.isfinite(x)]
        kind, bins = self.random.choice(["edges", "range", "own", "own"]), self.random.choice([1, 7, 60, 1100])
        if kind == "edges":
            edges = sorted({-math.inf, 0.1, *(float(x) + 0 for x in finite[:9])})
            self.words.append("--edges=" + ",".join(map(repr, edges)))
            return histogram(cell, edges)
        self.words += ["--bins", bins]
        if kind == "range":
            span = self.random.choice(["-0.3,70.1", "0,1e-320", "-1.7e308,17e307", "9007199254740980,9007199254741001"])
            self.words.append(f"--range={span}")
            low, high = map(Fraction, span.split(","))
        elif finite:
            low, high = outward(min(finite), -math.inf), outward(max(finite), math.inf)
            bins = bins if low < high else 1
        else:
            return []
        return histogram(cell, [float(low + i * (high - low) / bins) for i in range(bins + 1)])


def check(program: str, seed: int) -> bool:
    job = Job(seed)
    lines = job.random.choice([job.statistics, job.statistics, job.statistics, job.counts, job.hist])()
    wanted = ["\t".join(map(spell, line)) for line in lines]
    words = [program, *map(str, job.words)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    got = done.stdout.splitlines()
    if done.returncode == 0 and got == wanted:
        return True
    first = next(((a, b) for a, b in zip(got, wanted) if a != b), (f"{len(got)} lines", len(wanted)))
    sys.stderr.write(f"seed {seed}: {' '.join(words)}: got {first[0]!r}, not {first[1]!r}\n{done.stderr}")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200)
    asked = parser.parse_args()
    program = str(asked.program.absolute())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        return not all([check(program, asked.seed * 10**6 + i) for i in range(asked.count)])


if __name__ == "__main__":
    sys.exit(main())
