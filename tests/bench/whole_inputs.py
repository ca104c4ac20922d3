"""The inputs of whole.py. Each repeats a piece that is far longer than any codec's window."""

import importlib
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import fields
import frames
import models
import numpy as np
import streams
from files import MIB, warm
from harness import GIB, npy_header

WIDTH = 256  # of the rows of a plain array
TENSORS = 300
TABLE_PIECE, ROW_BYTES = 1_000_000, 80  # the rows of a row group, and the bytes of each in memory
ARROW_BATCH = 1 << 16


@dataclass(frozen=True)
class Input:
    family: str
    name: str  # of the file
    gib: float  # decoded; of a model, as bf16
    write: Callable[[Path, int], object]
    dtype: str = "f32"  # of a plain array
    middle: float = 0  # a condition keeps the values above it

    @property
    def can_be_piped(self) -> bool:
        return self.family == "array" or ".csv" in self.name or self.name.endswith(".arrows")


def _repeat(path: Path, head: bytes, data: bytes, times: int) -> None:
    if path.suffix == ".gz":
        streams.write_member(path, data, streams.deflated(data), times, head)
    elif path.suffix == ".zst":
        frames.write(path, data, times, head=head)
    else:
        streams.write_parts(path, [head, *[data] * times])


def _array(kind: str, path: Path, size: int) -> None:
    data = streams.content(kind, min(64 * MIB, size))[0]
    times = size // len(data)
    head = npy_header("<f4", (times * len(data) // 4 // WIDTH, WIDTH)) if ".npy" in path.name else b""
    _repeat(path, head, data, times)


@cache
def columns(rows: int = TABLE_PIECE) -> dict[str, Any]:
    """Three of normal doubles, two of prices, two of normal f32, three of integers; 1,000 text keys and 10^5 ids."""
    random: Any = np.random.default_rng(1)
    found = [random.standard_normal(rows).astype("f4").astype("f8")]  # so that exact_sum takes it
    found += [random.standard_normal(rows) for _ in range(2)]
    found += [np.round(random.lognormal(3, 1, rows), 2) for _ in range(2)]
    found += [random.standard_normal(rows, "f4") for _ in range(2)]
    found += [random.integers(most, size=rows, dtype=code) for most, code in ((99, "i4"), (10**6, "i8"), (10**9, "i8"))]
    keys = np.array([f"city {number:03}" for number in range(1000)])[random.integers(1000, size=rows)]
    numbered = {f"x{number}": column for number, column in enumerate(found)}
    return numbered | {"key": keys, "id": random.integers(10**5, size=rows, dtype="i4")}


def _csv(path: Path, size: int) -> None:
    """Numbers have at most six decimals."""
    arrow, csv = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.csv")
    found = columns(min(TABLE_PIECE, size // 128))
    table = {name: np.round(x.astype("f8"), 6) if x.dtype.kind == "f" else x for name, x in found.items()}
    text = arrow.BufferOutputStream()
    csv.write_csv(arrow.table(table), text, csv.WriteOptions(include_header=False, quoting_style="none"))
    data = text.getvalue().to_pybytes()
    _repeat(path, (",".join(table) + "\n").encode(), data, max(1, round(size / len(data))))


def write_table(path: Path, piece: dict[str, Any], times: int, codec: str | None) -> None:
    """Parquet with PyArrow's defaults, or with no codec an Arrow stream."""
    arrow, parquet = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.parquet")
    table = arrow.table(piece)
    begin = partial(parquet.ParquetWriter, compression=codec) if codec else arrow.ipc.new_stream
    with begin(str(path), table.schema) as writer:
        for _ in range(times):
            writer.write_table(table, None if codec else ARROW_BATCH)


def _table(codec: str | None, path: Path, size: int) -> None:
    rows = min(TABLE_PIECE, size // ROW_BYTES)
    write_table(path, columns(rows), round(size / ROW_BYTES / rows), codec)


def _field(write: Callable[[Path, int], object], path: Path, size: int) -> None:
    write(path, fields.steps(size))


def tensor_rows(size: int) -> int:
    return max(1, size // 2 // TENSORS // models.ROW)


def _model(write: Callable[[Path, list[str], Any], object], path: Path, size: int) -> None:
    write(path, models.names(TENSORS), models.weights(tensor_rows(size)))


def _gguf(path: Path, size: int) -> None:
    models.gguf(path, models.names(TENSORS), path.stem, (tensor_rows(size), models.ROW))


ZSTD, BLOSC = {"id": "zstd", "level": 3}, {"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}
_ALL = [
    Input("table", "snappy.parquet", 4, partial(_table, "snappy")),
    Input("table", "zstd.parquet", 4, partial(_table, "zstd")),
    Input("table", "table.arrows", 2, partial(_table, None)),
    *(Input("table", f"table.csv{ending}", 2, _csv) for ending in ("", ".gz", ".zst")),
    Input("array", "normal.npy", 4, partial(_array, "normal")),
    Input("array", "rounded.f32.gz", 4, partial(_array, "rounded"), middle=280),
    Input("array", "rounded.f32.zst", 4, partial(_array, "rounded"), middle=280),
    Input("array", "weights.bf16.gz", 2, partial(_array, "bf16"), "bf16"),
    Input("array", "zeros.npy.gz", 8, partial(_array, "zeros")),
    Input("array", "zeros.npy.zst", 3, partial(_array, "zeros")),
    Input("grid", "steps.nc", 4, partial(_field, partial(fields.netcdf4, fields.BY_STEP)), middle=250),
    Input("grid", "tiles.nc", 2, partial(_field, partial(fields.netcdf4, fields.BY_TILE)), middle=250),
    Input("grid", "zstd.zarr", 4, partial(_field, partial(fields.zarr, ZSTD)), middle=250),
    Input("grid", "blosc.zarr", 4, partial(_field, partial(fields.zarr, BLOSC)), middle=250),
    Input("grid", "classic.nc", 3, partial(_field, fields.classic), middle=250),
    Input("model", "safetensors", 4, partial(_model, models.sharded)),
    Input("model", "model.pt", 2, partial(_model, models.torch_file)),
    Input("model", "Q4_K.gguf", 6, _gguf),
    Input("model", "Q8_0.gguf", 3, _gguf),
]
INPUTS = {each.name: each for each in _ALL}


def size_of(name: str, scale: float) -> int:
    return max(1, round(INPUTS[name].gib * scale * GIB / MIB)) * MIB


def make(directory: Path, scale: float, name: str) -> Path:
    """Unless it is there. It takes its name only when it is whole."""
    path = directory / f"{size_of(name, scale) // MIB}MiB" / name
    if not path.exists():
        partly = path.with_name(str(os.getpid())) / name
        partly.parent.mkdir(parents=True)
        try:
            INPUTS[name].write(partly, size_of(name, scale))
            warm(partly.rename(path))
        finally:
            shutil.rmtree(partly.parent)
    return path
