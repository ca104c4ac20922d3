"""Any job of drawn_jobs.py in NumPy or PyTorch: one call for an op where the library has one, and else a formula."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from drawn_inputs import DTYPES, byte_values, is_float, item_size
from drawn_jobs import Job

Reductions = dict[str, Callable[[Any], Any]]

FEW_KEYS = 4096  # for which bincount adds in shared memory, where index_add_'s atomic additions would collide


def _in_one_axis(library: Any, function: Any, axes: tuple[int, ...], x: Any) -> Any:
    """For functions that take a single axis."""
    if len(axes) in (1, x.ndim):
        return function(x, axes[0] if len(axes) == 1 else None)
    kept = x.ndim - len(axes)
    moved = library.moveaxis(x, axes, tuple(range(kept, x.ndim)))
    return function(moved.reshape(*moved.shape[:kept], -1), -1)


class NumPy:
    module: Any = np

    def numbers(self, x: Any, dtype: str) -> Any:
        if dtype == "bf16":
            return np.left_shift(x, 16, dtype="u4").view("f4")
        return byte_values(dtype)[x] if dtype.startswith("f8") else x.view("u1") if dtype == "bool" else x

    def floats(self, x: Any) -> Any:
        return x if x.dtype.kind == "f" and x.itemsize > 2 else x.astype("f8" if x.itemsize > 2 else "f4")

    def integers(self, x: Any) -> Any:
        return x.view(f"i{x.itemsize}")

    def along(self, axes: tuple[int, ...]) -> Reductions:
        names = "sum mean var std min max nansum nanmean nanvar nanstd nanmin nanmax count_nonzero".split()
        found: Reductions = {name: partial(getattr(self.module, name), axis=axes) for name in names}
        return found | {
            name: partial(_in_one_axis, self.module, getattr(self.module, name), axes) for name in ("argmin", "argmax")
        }

    def dot(self, axes: tuple[int, ...], x: Any, y: Any) -> Any:
        """einsum makes no array of the products, and has one thread, where BLAS would take all."""
        every = list(range(x.ndim))
        return np.einsum(x, every, y, every, [axis for axis in every if axis not in axes])

    def starts(self, keys: Any) -> Any:
        return np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])

    def segments(self, offsets: Any) -> Reductions:
        functions: dict[str, Any] = {"sum": np.add, "min": np.minimum, "max": np.maximum}
        found: Reductions = {name: partial(each.reduceat, indices=offsets[:-1]) for name, each in functions.items()}
        return found | {"rows": lambda x: np.diff(offsets)}

    def groups(self, keys: Any, count: int) -> Reductions:
        def scatter(function: Any, start: float, x: Any) -> Any:
            if function is np.add and x.ndim == 1:
                return np.bincount(keys, x, count)
            x = self.floats(x)
            cells = np.full((count, *x.shape[1:]), start, x.dtype)
            function.at(cells, keys, x)
            return cells

        kinds = {"sum": (np.add, 0), "min": (np.minimum, math.inf), "max": (np.maximum, -math.inf)}
        found: Reductions = {name: partial(scatter, *kind) for name, kind in kinds.items()}
        return found | {"rows": lambda x: np.bincount(keys, minlength=count)}


class PyTorch:
    def __init__(self, module: Any) -> None:
        self.module = module

    def numbers(self, x: Any, dtype: str) -> Any:
        """It reduces neither 8-bit floats nor wide unsigned integers."""
        wider = {"f8e4m3": "float16", "f8e5m2": "float16", "u16": "int32", "u32": "int64", "u64": "float64"}
        return (
            x.view(self.module.uint8)
            if dtype == "bool"
            else x.to(getattr(self.module, wider.get(dtype, DTYPES[dtype].torch)))
        )

    def floats(self, x: Any) -> Any:
        return x if x.is_floating_point() else x.double() if x.element_size() > 2 else x.float()

    def integers(self, x: Any) -> Any:
        return x.view(getattr(self.module, f"int{8 * x.element_size()}"))

    def along(self, axes: tuple[int, ...]) -> Reductions:
        torch = self.module

        def of_floats(function: Any, **options: Any) -> Callable[[Any], Any]:
            return lambda x: function(self.floats(x), dim=axes, **options)

        plain = {"sum": "sum", "min": "amin", "max": "amax", "nansum": "nansum", "count_nonzero": "count_nonzero"}
        found: Reductions = {name: partial(getattr(torch, own), dim=axes) for name, own in plain.items()}
        found |= {name: of_floats(getattr(torch, name)) for name in ("mean", "nanmean")}
        found |= {name: of_floats(getattr(torch, name), correction=0) for name in ("var", "std")}
        orders = {"asum": 1, "norm": 2, "absmax": math.inf, "absmin": -math.inf}
        found |= {name: of_floats(torch.linalg.vector_norm, ord=order) for name, order in orders.items()}
        return found | {name: partial(_in_one_axis, torch, getattr(torch, name), axes) for name in ("argmin", "argmax")}

    def dot(self, axes: tuple[int, ...], x: Any, y: Any) -> Any:
        return self.module.dot(x.reshape(-1), y.reshape(-1)) if len(axes) == x.ndim else (x * y).sum(dim=axes)

    def starts(self, keys: Any) -> Any:
        counts = self.module.unique_consecutive(keys, return_counts=True)[1]
        return self.module.nn.functional.pad(counts.cumsum(0), (1, 0))

    def segments(self, offsets: Any) -> Reductions:
        def reduce(name: str, x: Any) -> Any:
            return self.module.segment_reduce(self.floats(x), name, offsets=offsets, unsafe=True)

        found: Reductions = {name: partial(reduce, name) for name in ("sum", "mean", "min", "max")}
        return found | {"rows": lambda x: offsets.diff()}

    def groups(self, keys: Any, count: int) -> Reductions:
        def scatter(name: str, x: Any) -> Any:
            x = self.floats(x)
            x = x.float() if x.element_size() < 4 else x
            if name == "sum" and x.ndim == 1 and count <= FEW_KEYS:
                return self.module.bincount(keys, x, count)
            cells = x.new_zeros((count, *x.shape[1:]))
            if name == "sum":
                return cells.index_add_(0, keys, x)
            return cells.index_reduce_(0, keys, x, f"a{name}", include_self=False)

        found: Reductions = {name: partial(scatter, name) for name in ("sum", "min", "max")}
        return found | {"rows": lambda x: self.module.bincount(keys, minlength=count)}


class Evaluation:
    """One run of a job. What several ops need is worked out once. The operands are x, y, weights, where and the cut."""

    def __init__(self, library: NumPy | PyTorch, job: Job, operands: dict[str, Any]) -> None:
        self.library, self.module, self.job, self.operands = library, library.module, job, operands
        self.x = library.numbers(operands["x"], job.dtype)
        if job.choice == "abs":
            self.x = abs(self.x)
        if job.cut == "every":
            self.x = self.x.reshape(-1, job.cut_size, *job.shape[1:])
            self.cells = library.along((1,))
        elif job.cut == "group":
            self.cells = library.groups(operands["group"], job.cut_size)
        elif job.cut:
            self.cells = library.segments(
                library.starts(operands["keys"]) if job.cut == "keys" else operands["offsets"]
            )
        else:
            self.cells = library.along(job.axes)
        self.sum = self.cells["sum"]
        self.has_gaps = job.data == "holed" or job.choice == "where"

    @cached_property
    def kept(self) -> Any:
        if self.job.data != "holed":
            return self.operands["where"]
        return (self.x == self.x) & self.operands["where"] if "where" in self.operands else self.x == self.x

    def filled(self, x: Any, value: float) -> Any:
        if not self.has_gaps:
            return x
        return self.module.where(self.kept, self.library.floats(x) if value else x, value or 0)

    @cached_property
    def f(self) -> Any:
        return self.filled(self.library.floats(self.x), 0)

    @cached_property
    def y(self) -> Any:
        return self.library.numbers(self.operands["y"], self.job.dtype)

    @cached_property
    def g(self) -> Any:
        return self.library.floats(self.y)

    @cached_property
    def weights(self) -> Any:
        return self.library.numbers(self.operands["weights"], weight_dtype(self.job))

    def weighted(self, x: Any) -> Any:
        return x * self.weights if "weights" in self.operands else x

    def dot(self, x: Any, y: Any) -> Any:
        if self.job.cut in ("", "every"):
            return self.library.dot((1,) if self.job.cut else self.job.axes, x, y)
        return self.sum(x * y)

    @cached_property
    def count(self) -> Any:
        if "weights" in self.operands:
            return self.sum(self.filled(self.weights, 0))
        if self.has_gaps:
            return self.sum(self.library.floats(self.kept) if self.job.cut else self.kept)
        if "rows" in self.cells:
            return self.cells["rows"](self.x).reshape(-1, *[1] * (self.x.ndim - 1))
        return self.job.cut_size or math.prod(self.job.shape[axis] for axis in self.job.axes)

    @cached_property
    def total(self) -> Any:
        return self.sum(self.weighted(self.f))

    @cached_property
    def squares(self) -> Any:
        return self.sum(self.weighted(self.f * self.f)) if "weights" in self.operands else self.dot(self.f, self.f)

    @cached_property
    def y_squares(self) -> Any:
        return self.dot(self.g, self.g)

    @cached_property
    def products(self) -> Any:
        return self.dot(self.f, self.g)

    @cached_property
    def y_mean(self) -> Any:
        return self.sum(self.g) / self.count

    @cached_property
    def distances(self) -> Any:
        return abs(self.f - self.g)

    def differ(self) -> Any:
        close = self.module.isclose(self.f, self.g, rtol=self.job.rtol, atol=0) if self.job.rtol else None
        return self.cells["count_nonzero"](self.x != self.y if close is None else ~close)

    def ulps(self) -> Any:
        """Right only for pairs of one sign, which spares the peer some passes."""
        x, y = (self.library.integers(self.operands[name]) for name in "xy")
        return self.cells["max"](abs(x - y))

    def __getitem__(self, op: str) -> Any:
        name = ("nan" if self.job.data == "holed" else "") + op.replace("nonzero", "count_nonzero")
        if name in self.cells and self.job.choice in ("", "abs"):
            return self.cells[name](self.x)
        return FORMULAS[op](self)


def weight_dtype(job: Job) -> str:
    return job.dtype if is_float(job.dtype) and item_size(job.dtype) > 1 else "f32"


def _count(e: Evaluation, test: Any) -> Any:
    return e.cells["count_nonzero"](test & e.operands["where"] if "where" in e.operands else test)


FORMULAS: dict[str, Callable[[Evaluation], Any]] = {
    "count": lambda e: e.count,
    "sum": lambda e: e.total,
    "asum": lambda e: e.sum(abs(e.filled(e.x, 0))),
    "sumsq": lambda e: e["norm"] ** 2 if "norm" in e.cells and not e.has_gaps else e.squares,
    "norm": lambda e: e.squares**0.5,
    "rms": lambda e: (e["sumsq"] / e.count) ** 0.5,
    "mean": lambda e: e.total / e.count,
    "var": lambda e: e.squares / e.count - (e.total / e.count) ** 2,
    "std": lambda e: e["var"] ** 0.5,
    "min": lambda e: e.cells["min"](e.filled(e.x, math.inf)),
    "max": lambda e: e.cells["max"](e.filled(e.x, -math.inf)),
    "absmin": lambda e: e.cells["min"](e.filled(abs(e.x), math.inf)),
    "absmax": lambda e: e.cells["max"](e.filled(abs(e.x), 0)),
    "argmin": lambda e: e.cells["argmin"](e.filled(e.x, math.inf)),
    "argmax": lambda e: e.cells["argmax"](e.filled(e.x, -math.inf)),
    "nans": lambda e: _count(e, e.module.isnan(e.x)),
    "infs": lambda e: _count(e, e.module.isinf(e.x)),
    "nonzero": lambda e: e.cells["count_nonzero"](e.filled(e.x, 0)),
    "dot": lambda e: e.products,
    "cov": lambda e: (e.products - e.total * e.y_mean) / e.count,
    "corr": lambda e: e["cov"] / (FORMULAS["var"](e) * (e.y_squares / e.count - e.y_mean**2)) ** 0.5,
    "cosine": lambda e: e.products / e.squares**0.5 / e.y_squares**0.5,
    "dist": lambda e: e.cells["norm"](e.f - e.g) if "norm" in e.cells else e.dot(gap := e.f - e.g, gap) ** 0.5,
    "reldist": lambda e: e["dist"] / (e.cells["norm"](e.g) if "norm" in e.cells else e.y_squares**0.5),
    "maxdiff": lambda e: e.cells["max"](e.distances),
    "argdiff": lambda e: e.cells["argmax"](e.distances),
    "ulps": Evaluation.ulps,
    "differ": Evaluation.differ,
}


def evaluate(library: NumPy | PyTorch, job: Job, operands: dict[str, Any]) -> list[Any]:
    evaluation = Evaluation(library, job, operands)
    return [evaluation[op] for op in job.ops]
