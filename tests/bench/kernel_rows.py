"""The rows of the kernel benchmark: for each, splitred's arguments, the peers and the targets."""

import importlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import torch
from arrays import DTYPES, LONGEST, N, Store
from peers import Call, Cub, compiled, cupy, deterministic, in_cupy

# The least speed, as a multiple of "best", "ceiling", a peer or an earlier row.
Targets = dict[str, float]
Peers = dict[str, Call]

RESIDENT = ["--chunk", "4G"]
RESIDENT_F32 = [*RESIDENT, "--out-dtype", "f32"]


@dataclass
class Job:
    words: list[str]
    peers: Peers
    written: int = 0  # bytes of results
    form: str = "raw"  # of the output
    result: str = "f4"  # NumPy's code for a raw result
    cell: Callable[[int], Sequence[Any]] | None = None  # the x, and y, of one cell


@dataclass
class Row:
    name: str
    arrays: list[str]  # all that the job reads; the values come first
    make: Callable[..., Job]  # takes the store, CUB and the names of the arrays
    targets: Targets = field(default_factory=dict)


TORCH: dict[str, Callable[..., object]] = {
    "sum": torch.sum,
    "asum": partial(torch.linalg.vector_norm, ord=1),
    "sumsq": lambda x, dim: torch.linalg.vecdot(x, x),
    "norm": torch.linalg.vector_norm,
    "mean": torch.mean,
    "var": partial(torch.var, correction=0),
    "std": partial(torch.std, correction=0),
    "min": lambda x, dim: x.min(),
    "max": lambda x, dim: x.max(),
    "absmin": partial(torch.linalg.vector_norm, ord=-math.inf),
    "absmax": partial(torch.linalg.vector_norm, ord=math.inf),
    "argmin": torch.argmin,
    "argmax": torch.argmax,
    "nans": lambda x, dim: x.isnan().sum(),
    "infs": lambda x, dim: x.isinf().sum(),
    "nonzero": torch.count_nonzero,
}


def _library_peers(op: str, x: Any, axis: int | None) -> Peers:
    peers: Peers = {"PyTorch": lambda: TORCH[op](x, dim=axis)}
    if op == "norm":
        peers["CuPy"] = in_cupy(lambda a: cupy().linalg.norm(a, axis=axis), x)
    elif op in ("sum", "var", "argmax") and x.dtype in (torch.float32, torch.float64):
        peers["CuPy"] = in_cupy(lambda a: getattr(a, op)(axis=axis), x)
    return peers


def _whole(op: str, store: Store, cub: Cub, name: str) -> Job:
    x, dtype = store[name], name.rpartition(":")[2]
    out = x.new_empty(2, dtype=torch.int64)
    peers = _library_peers(op, x, None) if op in TORCH and not dtype.startswith("f8") and name == dtype else {}
    if f"{op} {name}" in ("sum f32", "sum f64", "sum bf16", "norm f32", "argmax f32", "min f32", "max f32"):
        peers["CUB"] = partial(cub, f"{op}_{dtype}", x, out, len(x))
    if op in ("nans", "infs"):  # which take two passes in eager calls
        peers["torch.compile"] = compiled(lambda a: TORCH[op](a, None), x)
    if f"{op} {name}" in ("sum f32", "sum f64"):
        peers["gpu_to_gpu"] = partial(cub, f"gpu_to_gpu_{dtype}", x, out, len(x))
    rounding = ["--out-dtype", dtype] if dtype in ("f32", "f16", "bf16") else []
    return Job([op, *store.words(name), *RESIDENT, *rounding], peers, form="text")


def _cell_of(x: Any, axis: int, index: int) -> Any:
    inner = math.prod(x.shape[axis + 1 :])
    return x.view(-1, x.shape[axis], inner)[index // inner, :, index % inner]


def _along(op: str, shape: Sequence[int], axis: int, store: Store, cub: Cub, name: str) -> Job:
    x, cells = store[name].view(*shape), N // shape[axis]
    peers = _library_peers(op, x, axis)
    if axis == len(shape) - 1 and op != "var":
        peers["CUB"] = partial(cub, f"rows_{op}_f32", x, x.new_empty(2 * cells), cells, shape[axis])
    size, result = (8, "i8") if op == "argmax" else (4, "f4")
    words = [op, *store.words(name, shape), "--axis", str(axis), *RESIDENT_F32]
    return Job(words, peers, size * cells, result=result, cell=lambda i: [_cell_of(x, axis, i)])


def _dot(length: int, store: Store, cub: Cub, left: str, right: str) -> Job:
    shape = (N // length, length)
    x, y, out = store[left].view(shape), store[right].view(-1, length), store[left].new_empty(shape[0])
    peers: Peers
    if length == N:
        peers = {
            "CUB": partial(cub, "dot_f32", x, y, out, N),
            "PyTorch": partial(torch.dot, x[0], y[0]),
            "CuPy": in_cupy(lambda a, b: a.dot(b), x[0], y[0]),
        }
    elif len(y) == 1:
        peers = {"PyTorch": partial(torch.mv, x, y[0]), "CuPy": in_cupy(lambda a, b: a.dot(b), x, y[0])}
    else:
        peers = {
            "CUB": partial(cub, "rows_dot_f32", x, y, out, *shape),
            "PyTorch": partial(torch.linalg.vecdot, x, y),
            "CuPy": in_cupy(lambda a, b: (a * b).sum(axis=1), x, y),
        }
    inputs = [*store.words(left, shape), "--with", *store.words(right, shape if len(y) > 1 else ())]
    return Job(["dot", *inputs, "--axis", "1", *RESIDENT_F32], peers, out.nbytes, cell=lambda i: [x[i], y[i % len(y)]])


def _five_ops(store: Store, _cub: Cub, name: str) -> Job:
    ops, x = ["sum", "var", "min", "max", "argmax"], store[name]
    peers: Peers = {"PyTorch": lambda: [TORCH[op](x, dim=None) for op in ops]}
    peers["torch.compile"] = compiled(lambda a: (a.sum(), a.var(correction=0), a.min(), a.max(), a.argmax()), x)
    return Job([",".join(ops), *store.words(name), *RESIDENT_F32], peers, form="text")


def _by_default(shape: Sequence[int], axis: int, store: Store, _cub: Cub, name: str) -> Job:
    x = store[name].view(*shape)
    words = ["sum", *store.words(name, shape), "--axis", str(axis), *(["--skip-nan"] if "holed" in name else [])]
    return Job(words, {}, 8 * N // shape[axis], result="f8", cell=lambda i: [_cell_of(x, axis, i)])


def _every(length: int, store: Store, cub: Cub, name: str) -> Job:
    x, cells = store[name], N // length
    peers: Peers = {"CUB": partial(cub, "rows_sum_f32", x, x.new_empty(cells), cells, length)}
    words = ["sum", *store.words(name), "--every", str(length), *RESIDENT_F32]
    return Job(words, peers, 4 * cells, cell=lambda i: [x[i * length : (i + 1) * length]])


def _segments(store: Store, cub: Cub, name: str, cuts: str) -> Job:
    x, offsets = store[name], store[cuts]
    out = x.new_empty(len(offsets) - 1)
    words = ["sum", *store.words(name), "--offsets", *store.words(cuts), *RESIDENT_F32]
    peers: Peers = {"CUB": partial(cub, "segment_sums", x, out, len(out), offsets)}
    if not cuts.endswith("power"):  # segments of one length, for which CUB has a faster call
        peers["CUB/fixed"] = partial(cub, "rows_sum_f32", x, out, len(out), N // len(out))
    return Job(words, peers, out.nbytes, cell=lambda i: [x[offsets[i] : offsets[i + 1]]])


def _keyed(store: Store, cub: Cub, name: str, streaks: str) -> Job:
    x, keys = store[name], store[streaks]
    cells = int(keys[-1]) + 1
    outputs = keys.new_empty(cells), x.new_empty(cells), keys.new_empty(1)
    words = ["sum", *store.words(name), "--keys", *store.words(streaks), *RESIDENT_F32]
    peers: Peers = {"CUB": partial(cub, "reduce_by_key", keys, x, *outputs, N)}
    return Job(words, peers, 8 * cells, cell=lambda i: [x[keys == i]])


def _encoded(store: Store, cub: Cub, name: str) -> Job:
    x = store[name]
    cells = int(x[-1]) + 1
    peers: Peers = {"CUB": partial(cub, "encode", x, x.new_empty(cells), x.new_empty(cells), x.new_empty(1), N)}
    return Job(["rle", *store.words(name), *RESIDENT], peers, (4 + 8 + 8) * cells, form="npz")


def _grouped(store: Store, _cub: Cub, name: str, groups: str) -> Job:
    x, keys = store[name], store[groups]
    out = x.new_zeros(int(keys.max()) + 1)
    add = partial(out.index_add_, 0, keys, x)
    words = ["sum", *store.words(name), "--group", *store.words(groups), *RESIDENT_F32]
    peers: Peers = {"index_add_": add, "deterministic": deterministic(add)}
    peers["bincount"] = partial(torch.bincount, keys, x, len(out))  # adds in shared memory when the keys are few
    return Job(words, peers, 2 * out.nbytes, cell=lambda i: [x[keys == i]])


def _percentiles(store: Store, _cub: Cub, name: str) -> Job:
    x, ranks = store[name], [50, 99, 99.9]
    places = torch.tensor([int((N - 1) * rank / 100) for rank in ranks], device=x.device)
    peers: Peers = {
        "PyTorch": lambda: x.sort().values[places],  # torch.quantile refuses so many elements
        "CuPy": in_cupy(lambda a: cupy().percentile(a, ranks), x),
    }
    return Job([",".join(f"p{rank}" for rank in ranks), *store.words(name), *RESIDENT], peers, form="text")


def _medians(length: int, store: Store, _cub: Cub, name: str) -> Job:
    x = store[name].view(-1, length)
    peers: Peers = {"PyTorch": lambda: x.median(1), "CuPy": in_cupy(lambda a: cupy().median(a, 1), x)}
    return Job(["median", *store.words(name, x.shape), "--axis", "1", *RESIDENT_F32], peers, 4 * len(x))


def _histogram(bins: int, store: Store, cub: Cub, name: str) -> Job:
    x = store[name]
    peers: Peers = {"CUB": partial(cub, "histogram", x, x.new_empty(bins), bins, N)}
    return Job(["hist", *store.words(name), f"--bins={bins}", "--range=-5,5", *RESIDENT], peers, form="text")


def _counts(store: Store, _cub: Cub, name: str) -> Job:
    peers: Peers = {"PyTorch": store[name].bincount, "CuPy": in_cupy(lambda a: cupy().bincount(a), store[name])}
    return Job(["counts", *store.words(name), *RESIDENT], peers, form="text")


def _sparse(store: Store, _cub: Cub, *names: str) -> Job:
    x, y, indices, offsets = (store[name] for name in names)
    shape, pointers = (len(offsets) - 1, len(y)), offsets.int()

    @cache
    def torch_matrix() -> Any:
        return torch.sparse_csr_tensor(pointers, indices, x, shape, check_invariants=False)

    @cache
    def cupy_matrix() -> Any:
        parts = tuple(cupy().from_dlpack(part) for part in (x, indices, pointers))
        matrix = importlib.import_module("cupyx.scipy.sparse").csr_matrix(parts, shape=shape)
        matrix.has_canonical_format = True  # or CuPy sorts and merges the entries in place
        return matrix

    def cell(i: int) -> list[Any]:
        row = slice(offsets[i], offsets[i + 1])
        return [x[row], y[indices[row].long()]]

    peers: Peers = {
        "cuSPARSE/PyTorch": lambda: torch.mv(torch_matrix(), y),
        "cuSPARSE/CuPy": in_cupy(lambda vector: cupy_matrix() @ vector, y),
    }
    flags = ["dot", "--with", "--gather", "--offsets"]
    words = [word for flag, name in zip(flags, names, strict=True) for word in (flag, *store.words(name))]
    return Job([*words, *RESIDENT_F32], peers, 4 * shape[0], cell=cell)


def _label(length: int | str) -> str:
    return f"2^{length.bit_length() - 1}" if isinstance(length, int) and length > 65536 else str(length)


def _dense_rows() -> Iterator[Row]:
    for dtype in ("f32", "f64", "bf16"):
        targets = {"best": 0.95} | ({} if dtype == "bf16" else {"gpu_to_gpu": 1})
        yield Row(f"sum {dtype}", [dtype], partial(_whole, "sum"), targets)
    for dtype, share in (("f32", 0.8), ("f64", 0.1)):
        yield Row(f"sum {dtype} wide", [f"wide:{dtype}"], partial(_whole, "sum"), {f"sum {dtype}": share})
    shapes: list[tuple[str, Sequence[int], int]] = []
    shapes += [(f"rows {_label(length)}", (N // length, length), 1) for length in (4, 32, 1024, N // 8)]
    shapes += [(f"columns {_label(N // width)}x{_label(width)}", (N // width, width), 0) for width in (4, 1024, N // 8)]
    shapes += [("middle axis", (N >> 20, 1024, 1024), 1)]
    for name, shape, axis in shapes:
        yield Row(f"sum {name}", ["f32"], partial(_along, "sum", shape, axis), {"best": 0.85})
    targets = {"best": 0.8, "ceiling": 0.5}
    for op in ("var", "argmax", "norm"):
        yield Row(f"{op} f32", ["f32"], partial(_whole, op), targets)
        for length in (32, 1024):
            yield Row(f"{op} rows {length}", ["f32"], partial(_along, op, (N // length, length), 1), targets)
    for name, length in (("f32", N), ("rows 32", 32), ("rows 1024", 1024)):
        yield Row(f"dot {name}", ["f32", "other:f32"], partial(_dot, length), targets)
    yield Row("five ops", ["f32"], _five_ops, {"PyTorch": 3})


def _ragged_rows() -> Iterator[Row]:
    for length in (4, 32, 1024, N // 8, "power"):
        targets = {"ceiling": 0.5} | ({"CUB": 10.0} if length in (4, 32, "power") else {})
        yield Row(f"offsets {_label(length)}", ["f32", f"offsets:{length}"], _segments, targets)
    for length, target in ((4, 0.8), (1024, 1.0), ("power", 0.7)):
        yield Row(f"keys {length}", ["f32", f"streaks:{length}"], _keyed, {"CUB": target})
        yield Row(f"rle {length}", [f"streaks:{length}"], _encoded, {"ceiling": 0.5} if length == 4 else {"CUB": 0.85})
    for keys in (16, 65536):
        targets = {"index_add_": 0.9, "deterministic": 15} | ({"ceiling": 0.4} if keys == 16 else {})
        yield Row(f"group {keys}", ["f32", f"below:{keys}"], _grouped, targets)
    yield Row("csr power", ["f32", f"vector:{LONGEST}", f"below:{LONGEST}", "offsets:power"], _sparse, {"best": 0.6})


def _order_rows() -> Iterator[Row]:
    yield Row("order percentiles", ["f32"], _percentiles, {"best": 5})
    for length in (32, 1024):
        yield Row(f"order median rows {length}", ["f32"], partial(_medians, length), {"best": 1})
    yield Row("order hist 200", ["f32"], partial(_histogram, 200), {"CUB": 0.7})
    yield Row("order counts 50000", ["below:50000"], _counts, {"best": 1})


def _default_rows() -> Iterator[Row]:
    shapes = {
        "whole": ((N,), 0),
        "rows 32": ((N // 32, 32), 1),
        "rows 1024": ((N // 1024, 1024), 1),
        "columns": ((N // 1024, 1024), 0),
    }
    for data, array in (("normal", "f32"), ("exp", "skewed:f32"), ("NaN", "holed:f32")):
        for name, (shape, axis) in shapes.items():
            yield Row(f"default {data} {name}", [array], partial(_by_default, shape, axis), {"ceiling": 0.5})


def _untargeted_rows() -> Iterator[Row]:
    yield Row("more: matrix x vector", ["f32", "vector:1024"], partial(_dot, 1024))
    yield Row("more: every 32", ["f32"], partial(_every, 32))
    for op in [*TORCH, "count"]:
        if op not in ("sum", "var", "argmax", "norm"):
            yield Row(f"more: {op} f32", ["f32"], partial(_whole, op))
    yield Row("more: var f64", ["f64"], partial(_whole, "var"))
    for dtype in DTYPES:
        if dtype not in ("f32", "f64", "bf16"):
            yield Row(f"more: sum {dtype}", [dtype], partial(_whole, "sum"))


def rows() -> list[Row]:
    return [*_dense_rows(), *_ragged_rows(), *_order_rows(), *_default_rows(), *_untargeted_rows()]
