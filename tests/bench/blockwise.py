"""A script for arrays, grids and models: threads read blocks, and reduce them with PyTorch while they are in cache."""

import ctypes
import importlib
import itertools
import math
import threading
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import fields
import model_peers
import models
import numpy as np
import streams
from harness import NPY_HEADER_BYTES
from whole_inputs import TENSORS, WIDTH, tensor_rows
from whole_jobs import PERCENTILES, Job

BLOCK = {"cpu": 1 << 19, "cuda": 1 << 23}  # elements
# glibc's thresholds for trimming and mapping, and its padding, so that it reuses the memory of temporaries.
KEPT_BY_MALLOC = {-1: 1 << 30, -3: 32 << 20, -2: 64 << 20}
AXES = {"by column": (0,), "by row": (1,), "over time": (0,), "by month": (0,), "over space": (1, 2)}
# What each op needs of each block, and its formula. Gaps are from the middle value, or f32 would lose the variance.
OPS: dict[str, tuple[str, Callable[..., Any]]] = {
    "sum": ("sum", lambda total: total),
    "mean": ("sum count", lambda total, count: total / count),
    "var": ("gap_squares gaps count", lambda squares, gaps, count: squares / count - (gaps / count) ** 2),
    "std": ("gap_squares gaps count", lambda *parts: OPS["var"][1](*parts) ** 0.5),
    "norm": ("squares", lambda squares: squares**0.5),
    "rms": ("squares count", lambda squares, count: (squares / count) ** 0.5),
    "min": ("min", lambda least: least),
    "max": ("max", lambda most: most),
    "absmax": ("min max", lambda least, most: most.maximum(-least)),
    "nans": ("nans", lambda nans: nans),
}

# A thread's number and a device give blocks, each with the place of the cells that it adds to.
Blocks = Iterable[tuple[Any, Any]]
Source = Callable[[int, str], Blocks]
Parts = dict[str, Any]


def _torch() -> Any:
    return importlib.import_module("torch")


def _sent(x: Any, device: str) -> Any:
    return x if device == "cpu" else x.pin_memory().cuda(non_blocking=True)


_own = threading.local()


def _floats(x: Any) -> Any:
    """A thread reuses its memory on the CPU, where new memory would cost more than the arithmetic."""
    if x.is_cuda or x.dtype == _torch().float32:
        return x.float()
    if not hasattr(_own, "room"):
        _own.room = _torch().empty(2 * BLOCK["cpu"])
    return _own.room[: len(x)].copy_(x)


def _rows(job: Job, data: Any, number: int, device: str) -> tuple[int, Any]:
    x = _torch().from_numpy(data).view(_torch().bfloat16 if job.input.dtype == "bf16" else _torch().float32)
    return number * (job.cut == "by row"), _floats(_sent(x, device)).view(-1, WIDTH)


def of_stream(job: Job, stream: Any) -> Source:
    lock, numbers = threading.Lock(), itertools.count()
    stream.read(NPY_HEADER_BYTES * (".npy" in job.file))

    def blocks(_thread: int, device: str) -> Blocks:
        room = np.empty(4 * BLOCK["cpu"], "u1")
        while True:
            with lock:
                number, size = next(numbers), stream.readinto(room)
            if not size:
                return
            yield _rows(job, room[:size], number, device)

    return blocks


def _steps(job: Job, corner: Sequence[int], values: Any) -> Blocks:
    x, (step, *place) = _torch().from_numpy(values), corner
    if job.cut != "by month":
        yield step if job.cut == "over space" else tuple(place), x
        return
    months = fields.months(step, len(x))
    for month, count in ((month, len(list(days))) for month, days in itertools.groupby(months)):
        yield (month, *place), x[:count]
        x = x[count:]


def _chunks(job: Job, path: Path) -> list[Callable[[str], Blocks]]:
    """The HDF5 library lets in one thread at a time, so it only lists them."""
    whole: Any = np.memmap(path, "u1", "r")
    places: list[Any] = []
    with importlib.import_module("h5py").File(path) as file:
        shape = file["t"].chunks
        file["t"].id.chunk_iter(places.append)
    size = 4 * math.prod(shape)
    inflate = (
        partial(streams.inflated, size=size) if streams.has_libdeflate() else partial(zlib.decompress, bufsize=size)
    )

    def read(place: Any, _device: str) -> Blocks:
        planes = np.frombuffer(inflate(whole[place.byte_offset :][: place.size]), "u1").reshape(4, -1)
        return _steps(job, place.chunk_offset, np.stack(list(planes), 1).view("f4").reshape(shape))

    return [partial(read, place) for place in places]


def _grid(job: Job, path: Path, size: int) -> list[Callable[[str], Blocks]]:
    if path.suffix == ".zarr":
        spec = {"driver": "zarr", "kvstore": {"driver": "file", "path": str(path / "t")}}
        field = importlib.import_module("tensorstore").open(spec).result()
    elif path.stem == "classic":
        record = np.dtype([("time", ">f8"), ("t", ">i2", (fields.LAT, fields.LON))])
        field = np.memmap(path, "u1", "r")[-fields.steps(size) * record.itemsize :].view(record)["t"]
    else:
        return _chunks(job, path)

    def read(step: int, _device: str) -> Blocks:
        if path.suffix == ".zarr":
            return _steps(job, (step, 0, 0), field[step : step + 1].read().result())
        values = field[step : step + 1].astype("f4")
        return _steps(job, (step, 0, 0), np.add(np.multiply(values, fields.SCALE, values), fields.OFFSET, values))

    return [partial(read, step) for step in range(field.shape[0])]


def _model(job: Job, path: Path, size: int) -> list[Callable[[str], Blocks]]:
    expand: Callable[[Any], Any] = _floats
    length = 1
    if path.suffix == ".gguf":
        expand, length = model_peers.EXPANDERS[path.stem], models.BLOCKS[path.stem][1]
        tensors = model_peers.quantized(path, path.stem, TENSORS, tensor_rows(size) * models.ROW)
    else:
        named = model_peers.shards(path) if path.is_dir() else _torch().load(path, mmap=True)
        tensors = [named[name].view(-1) for name in models.names(TENSORS)]

    def read(number: int, device: str) -> Blocks:
        cell = {"by tensor": number, "by layer": number // 10, "whole": 0}[job.cut]
        return ((cell, expand(_sent(x, device))) for x in tensors[number].split(BLOCK[device] // length))

    return [partial(read, number) for number in range(TENSORS)]


def _array(job: Job, path: Path, _size: int) -> list[Callable[[str], Blocks]]:
    data, step = np.memmap(path, "u1", "c", NPY_HEADER_BYTES), 4 * BLOCK["cuda"]

    def read(start: int, device: str) -> Blocks:
        length = 4 * BLOCK[device]
        return (_rows(job, data[at:][:length], at, device) for at in range(start, min(start + step, len(data)), length))

    return [partial(read, start) for start in range(0, len(data), step)]


def of_file(job: Job, path: Path, size: int, threads: int) -> Source:
    """Each thread has a stretch of the file."""
    reads = {"array": _array, "grid": _grid, "model": _model}[job.input.family](job, path, size)

    def blocks(thread: int, device: str) -> Iterator[tuple[Any, Any]]:
        for read in reads[len(reads) * thread // threads : len(reads) * (thread + 1) // threads]:
            yield from read(device)

    return blocks


class Block:
    """A method for each part that an op may need. What several need is worked out once."""

    def __init__(self, job: Job, x: Any) -> None:
        self.x, self.middle, self.axes = x, job.input.middle, AXES.get(job.cut, tuple(range(x.ndim)))
        self.kept = x > self.middle if job.has_condition else None
        self.length = math.prod(x.shape[axis] for axis in self.axes)
        self.known: dict[tuple[float, int], Any] = {}

    def _filled(self, value: float) -> Any:
        return self.x if self.kept is None else self.x.where(self.kept, value)

    def _along(self, function: str, values: Any) -> Any:
        return values[0] if self.length == 1 else getattr(values, function)(self.axes)

    def _powers(self, origin: float, power: int) -> Any:
        """Their sum. The power 0 keeps the values less the origin."""
        if (origin, 0) not in self.known:
            self.known[origin, 0] = self._filled(origin) - origin if origin else self._filled(0)
        if (origin, power) not in self.known:
            x = self.known[origin, 0]
            is_dot = power == 2 and len(self.axes) == x.ndim
            total = x.view(-1).dot(x.view(-1)) if is_dot else self._along("sum", x * x if power == 2 else x)
            self.known[origin, power] = total
        return self.known[origin, power]

    def count(self) -> Any:
        return self.length if self.kept is None else self._along("sum", self.kept.float())

    def sum(self) -> Any:
        return self._powers(0, 1)

    def squares(self) -> Any:
        return self._powers(0, 2)

    def gaps(self) -> Any:
        return self._powers(self.middle, 1)

    def gap_squares(self) -> Any:
        return self._powers(self.middle, 2)

    def min(self) -> Any:
        return self._along("amin", self._filled(math.inf))

    def max(self) -> Any:
        return self._along("amax", self._filled(-math.inf))

    def nans(self) -> Any:
        """On the CPU, a sum is the quickest sign that there are none."""
        return self.x.isnan().sum(self.axes) if self.x.is_cuda or self.x.sum().isnan() else 0


def _merge(cells: dict[Hashable, Parts], cell: Hashable, parts: Parts) -> None:
    held = cells.setdefault(cell, {})
    for name, part in parts.items():
        if name not in held:
            held[name] = part.clone() if _torch().is_tensor(part) else part
        elif name in ("min", "max"):
            getattr(_torch(), f"{name}imum")(held[name], part, out=held[name])
        else:
            held[name] += part


def _percentiles(job: Job, x: Any) -> list[float]:
    ranks = [PERCENTILES[op] for op in job.ops]
    if x.is_cuda:
        return list(x.sort().values[[(len(x) - 1) * rank // 100 for rank in ranks]].tolist())
    return list(np.percentile(x.numpy(), ranks, overwrite_input=True))


def reduce(job: Job, source: Source, threads: int, device: str) -> list[float]:
    torch = _torch()
    torch.set_num_threads(1)
    for parameter, size in KEPT_BY_MALLOC.items():
        ctypes.CDLL(None).mallopt(parameter, size)

    def gather(thread: int) -> list[Any]:
        blocks = (x.view(-1) for _, x in source(thread, device))
        return [x[x > job.input.middle] if job.has_condition else x.clone() for x in blocks]

    def add(thread: int) -> dict[Hashable, Parts]:
        names, cells = {name for op in job.ops for name in OPS[op][0].split()}, dict[Hashable, Parts]()
        for cell, x in source(thread, device):
            block = Block(job, x)
            _merge(cells, cell, {name: getattr(block, name)() for name in names})
        return cells

    with ThreadPoolExecutor(threads) as pool:
        if job.ops[0] in PERCENTILES:
            return _percentiles(job, torch.cat(sum(pool.map(gather, range(threads)), [])))
        cells: Any = {}
        for each in pool.map(add, range(threads)):
            for cell, parts in each.items():
                if cells.setdefault(cell, parts) is not parts:
                    _merge(cells, cell, parts)
    results = [[OPS[op][1](*map(cells[cell].get, OPS[op][0].split())) for op in job.ops] for cell in sorted(cells)]
    return [float(torch.as_tensor(result).view(-1)[0]) for result in results[0]]
