"""Jobs on arrays, drawn from a seed. drawn.py also has fixed ones, with targets of their own."""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from drawn_inputs import DTYPES, is_float, item_size

SINGLE_OPS = "sum asum sumsq norm rms mean var std min max absmin absmax argmin argmax nans infs nonzero".split()
PAIR_OPS = "dot cov corr cosine dist reldist maxdiff argdiff ulps differ".split()
WEIGHTED_OPS = "sum mean var std".split()
CUT_OPS = "sum sumsq mean var min max".split()


@dataclass(frozen=True)
class Job:
    dtype: str
    ops: tuple[str, ...]
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    data: str = "normal"  # or skewed, or wide as likelihoods are, or holed with NaNs that are skipped
    cut: str = ""  # every, offsets, keys or group
    cut_size: int = 0  # the mean rows of a segment, or the count of groups
    choice: str = ""  # weights, where or abs
    view: str = ""  # of a tensor that is not in C order: transposed, cropped, strided or stepped
    rtol: float = 0
    family: str = "drawn"
    targets: dict[str, float] = field(default_factory=dict)  # the least speed, against "best" or one peer

    @property
    def is_paired(self) -> bool:
        return any(op in (*PAIR_OPS, "slope") for op in self.ops)

    @property
    def name(self) -> str:
        cells = f"{self.cut} {self.cut_size}" if self.cut else "axes " + ",".join(map(str, self.axes))
        words = [self.family, ",".join(self.ops), self.dtype, "x".join(map(str, self.shape)), cells, self.choice]
        return " ".join(filter(None, [*words, "" if self.data == "normal" else self.data, self.view]))


def _length(draw: random.Random, bits: float) -> int:
    """A power of two, a round decimal or an odd number, near 2^bits."""
    near = max(3, int(2**bits))
    return draw.choice([1 << max(1, round(bits)), round(near, 1 - len(str(near))), near | 1])


def _shape(draw: random.Random, elements: int, count: int) -> tuple[int, ...]:
    """The longest axis makes up the size."""
    weights = sorted(draw.expovariate(1) for _ in range(count))
    lengths = [_length(draw, math.log2(elements) * weight / sum(weights)) for weight in weights[:-1]]
    lengths.append(max(2, elements // math.prod(lengths)))
    draw.shuffle(lengths)
    return tuple(lengths)


def _cut_job(draw: random.Random, job: Job, elements: int) -> Job:
    cut, width = (
        draw.choice(["every", "offsets", "keys", "group"]),
        draw.choice([1, 1, _length(draw, draw.uniform(1, 10))]),
    )
    size = min(_length(draw, draw.uniform(2, 20 if cut == "group" else 14)), max(1, elements // width // 4))
    rows = elements // width // size * size
    ops = tuple(draw.sample(CUT_OPS, len(job.ops)))
    return replace(job, ops=ops, shape=(rows, width) if width > 1 else (rows,), axes=(0,), cut=cut, cut_size=size)


def draw_job(draw: random.Random, size: int) -> Job:
    dtype = draw.choices(list(DTYPES), [each.popularity for each in DTYPES.values()])[0]
    elements, count = size // item_size(dtype), draw.choice([1, 1, 2, 3, 4])
    shape = _shape(draw, elements, draw.randint(1, 5))
    axes = tuple(sorted(draw.sample(range(len(shape)), draw.randint(1, len(shape)))))
    data = draw.choice(["normal", "normal", "skewed", "holed"] if is_float(dtype) else ["normal", "skewed"])
    job = Job(dtype, tuple(draw.sample(SINGLE_OPS, count)), shape, axes, data)
    kind = draw.choices(["plain", "cut", "pair", "weights", "where", "abs"], [50, 20, 15, 6, 6, 3])[0]
    if kind == "cut":
        return _cut_job(draw, job, elements)
    if kind == "pair":
        return replace(job, ops=tuple(draw.sample(PAIR_OPS, count)), data="normal" if data == "holed" else data)
    if kind == "weights":
        return replace(job, ops=tuple(draw.sample(WEIGHTED_OPS, count)), choice=kind)
    return job if kind == "plain" else replace(job, choice=kind)


def drawn(seed: int, count: int, size: int) -> list[Job]:
    draw = random.Random(seed)
    return [replace(draw_job(draw, size), targets={"best": 0.4}) for _ in range(count)]


def matrix(dtype: str, ops: tuple[str, ...], size: int, cells: str) -> Job:
    rows = size // item_size(dtype) // 1024
    return Job(dtype, ops, (rows, 1024), {"whole": (0, 1), "rows": (1,), "columns": (0,)}[cells])


def groups(size: int, dtype: str, widths: list[int], targets: dict[str, float]) -> Iterator[Job]:
    for width in widths:
        rows = size // item_size(dtype) // width
        shape = (rows, width) if width > 1 else (rows,)
        for keys in (each for each in (10, 1000, 10**5, 10**6) if each < rows):
            yield Job(dtype, ("sum",), shape, (0,), cut="group", cut_size=keys, family="group", targets=targets)


def fixed(size: int) -> Iterator[Job]:
    yield from groups(size, "f64", [1], {"best": 0.4})
    for cells in ("whole", "rows", "columns"):
        yield replace(matrix("f64", ("sum",), size, cells), data="wide", family="wide", targets={"best": 0.4})
    for dtype in ("f32", "bf16"):
        job = replace(matrix(dtype, ("corr",), size, "whole"), family="pair", targets={"best": 1})
        yield job
        yield replace(job, ops=("differ", "maxdiff"), rtol=1e-6, targets={"best": 3})
        yield replace(job, ops=("mean",), choice="weights", family="chosen")
