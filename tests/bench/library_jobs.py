"""The jobs of library.py, with their targets."""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from drawn_inputs import item_size
from drawn_jobs import Job, draw_job, groups, matrix
from files import MIB

VIEWS = ("transposed", "cropped", "strided", "stepped")
SHARE_OF_VIEWS = 0.3


def _sizes(size: int) -> Iterator[Job]:
    for dtype in ("f32", "f64", "bf16"):
        for each in (size, 4 * size):
            yield Job(dtype, ("sum",), (each // item_size(dtype),), (0,), family="large", targets={"best": 0.9})
    for side in (32, 256, 1024, 2048, 4096):
        whole = [(op, (0, 1)) for op in ("sum", "var", "max", "argmax", "norm")]
        for op, axes in [*whole, ("sum", (1,)), ("var", (1,)), ("mean", (0,))]:
            yield Job("f32", (op,), (side, side), axes, family="small", targets={"best": 0.7})


def _drawn(seed: int, size: int, has_several: bool) -> Iterator[Job]:
    """Those that the package can say. Each has from a quarter of the size to twice the size."""
    draw = random.Random(2 * seed + has_several)
    while True:
        job = draw_job(draw, int(size * 2 ** draw.uniform(-2, 1)))
        view = draw.choice(VIEWS) if draw.random() < SHARE_OF_VIEWS and len(job.shape) > 1 else ""
        if job.cut not in ("every", "keys") and job.choice != "abs" and has_several == (len(job.ops) > 1):
            yield replace(job, view=view, targets={"best": 0.7})


def _cliffs(size: int) -> Iterator[Job]:
    for dtype, op in (("f32", "sum"), ("f32", "norm"), ("f32", "max"), ("f64", "sum"), ("bf16", "mean")):
        cells = size // item_size(dtype) // 4
        for shape, axis in (((cells, 3), 1), ((cells // 16, 4, 16), 1), ((3, cells), 0)):
            yield Job(dtype, (op,), shape, (axis,), family="short")
    for dtype in ("bf16", "f16"):
        for op, width in (("sum", 64), ("sum", 4096), ("mean", 1 << 17), ("var", 4096)):
            yield Job(dtype, (op,), (size // 2 // width, width), (0,), family="columns")
    for dtype in ("f32", "bf16"):
        for frame, axes in (((64, 56, 56), (0, 2, 3)), ((512, 7, 7), (0, 2, 3)), ((56, 56, 64), (0, 1, 2))):
            frames = size // item_size(dtype) // (frame[0] * frame[1] * frame[2])
            for ops in (("mean",), ("mean", "var")):
                yield Job(dtype, ops, (frames, *frame), axes, family="channel")
    for dtype, op in (("f32", "dot"), ("bf16", "dot"), ("f64", "dot"), ("f32", "dist"), ("bf16", "cosine")):
        for cells_of in ("whole", "rows", "columns"):
            yield replace(matrix(dtype, (op,), size, cells_of), family="pair")
    yield Job("f32", ("dist",), (size // 4 // 8192, 4, 2048), (1,), family="pair")


def _moments(family: str, size: int) -> Iterator[Job]:
    for dtype in ("f32", "f64"):
        for op in ("skew", "kurtosis", "slope"):
            yield Job(dtype, (op,), (size // item_size(dtype),), (0,), family=family, targets={"var": 0.4})


def jobs(seed: int, count: int, size: int) -> Iterator[Job]:
    for op in ("sum", "mean", "max"):
        yield Job("f64", (op,), (1000,), (0,), family="host", targets={"best": 0.5})
    yield from _sizes(size)
    yield from (replace(job, targets={"best": 0.8}) for job in _cliffs(size))
    yield from islice(_drawn(seed, size, False), count)
    targets = {"index_add_": 0.7, "deterministic": 1}
    yield from groups(size // 2, "f32", [1, 4, 32, 256, 2048], targets)
    yield from groups(size // 2, "f64", [1, 32], targets)
    yield from _moments("moments", size)
    yield from _moments("host moments", max(MIB, size // 8))
    yield from islice(_drawn(seed, size, True), count // 3)
