"""One field (time, lat, lon) in each gridded format. Its steps repeat, so each chunk is compressed once."""

import importlib
import json
import struct
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import harness
import numpy as np
from harness import CORES

LAT, LON, PERIOD = 720, 1440, 8
STEP_BYTES = 4 * LAT * LON
AXES = ("time", "lat", "lon")
BY_STEP, BY_TILE = (1, LAT, LON), (PERIOD, 90, 180)
SCALE, OFFSET = 2**-7, 280

Shape = tuple[int, int, int]


@cache
def period() -> Any:
    """Temperatures: smooth in latitude, with noise."""
    noise = np.random.default_rng(1).standard_normal((PERIOD, LAT, LON), np.float32)
    return noise + (250 + 50 * np.sin(np.linspace(0, np.pi, LAT, dtype="f4")))[:, None]


def packed_period() -> Any:
    return np.round((period() - OFFSET) / SCALE).astype(">i2")


def _chunks(steps: int, chunk: Shape, encode: Callable[[Any], bytes]) -> Iterator[tuple[Shape, bytes]]:
    """The first element of each, and its bytes."""
    corners = [
        (t, y, x) for t in range(0, PERIOD, chunk[0]) for y in range(0, LAT, chunk[1]) for x in range(0, LON, chunk[2])
    ]
    parts = (period()[t : t + chunk[0], y : y + chunk[1], x : x + chunk[2]].copy() for t, y, x in corners)
    with ThreadPoolExecutor(CORES) as pool:
        encoded = list(pool.map(encode, parts))
    for start in range(0, steps, PERIOD):
        for (t, y, x), data in zip(corners, encoded, strict=True):
            yield (start + t, y, x), data


def _shuffle_and_deflate(values: Any) -> bytes:
    return zlib.compress(values.view("u1").reshape(-1, 4).T.tobytes(), 4)


def netcdf4(chunk: Shape, path: Path, steps: int) -> Path:
    harness.need("h5py")
    with importlib.import_module("h5py").File(path.with_suffix(".nc"), "w", track_order=True) as file:
        filters = {"chunks": chunk, "shuffle": True, "compression": "gzip"}
        field = file.create_dataset("t", (steps, LAT, LON), "f4", maxshape=(None, LAT, LON), **filters)
        for axis, name in enumerate(AXES):
            values = np.arange(field.shape[axis], dtype="f8")
            file.create_dataset(name, data=values, maxshape=(None,) if axis == 0 else None).make_scale(name)
            field.dims[axis].attach_scale(file[name])
        file["time"].attrs["units"] = np.bytes_("hours since 2000-01-01")
        for corner, data in _chunks(steps, chunk, _shuffle_and_deflate):
            field.id.write_direct_chunk(corner, data)
    return path.with_suffix(".nc")


def zarr(compressor: dict[str, Any], path: Path, steps: int) -> Path:
    """Version 2."""
    harness.need("numcodecs")
    codec, array = importlib.import_module("numcodecs").get_codec(compressor), path.with_suffix(".zarr") / "t"
    layout = {"zarr_format": 2, "shape": [steps, LAT, LON], "chunks": BY_STEP, "dtype": "<f4", "order": "C"}
    array.mkdir(parents=True)
    array.with_name(".zgroup").write_text('{"zarr_format": 2}')
    (array / ".zarray").write_text(json.dumps(layout | {"compressor": compressor, "fill_value": None, "filters": None}))
    (array / ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": AXES}))
    for (step, _, _), data in _chunks(steps, BY_STEP, codec.encode):
        (array / f"{step}.0.0").write_bytes(data)
    return array.parent


def _name(text: str) -> bytes:
    return struct.pack(">i", len(text)) + text.encode() + bytes(-len(text) % 4)


def classic(path: Path, steps: int) -> Path:
    """With 64-bit offsets, and the field as packed records."""
    dimension_list, variable_list, attribute_list, short, double = 10, 11, 12, 3, 6
    header = b"CDF\2" + struct.pack(">3i", steps, dimension_list, 3)
    header += b"".join(
        _name(name) + struct.pack(">i", length) for name, length in zip(AXES, (0, LAT, LON), strict=True)
    )
    header += (
        bytes(8) + struct.pack(">2i", variable_list, 1) + _name("t") + struct.pack(">6i", 3, 0, 1, 2, attribute_list, 2)
    )
    for name, value in (("scale_factor", SCALE), ("add_offset", OFFSET)):
        header += _name(name) + struct.pack(">2id", double, 1, value)
    header += struct.pack(">2iq", short, 2 * LAT * LON, len(header) + 16)
    with path.with_suffix(".nc").open("wb") as file:
        file.writelines([header, *[packed_period().tobytes()] * (steps // PERIOD)])
    return path.with_suffix(".nc")


def small_chunks(path: Path, count: int) -> Path:
    """A plain HDF5 file whose rows of 1,024 values are each a chunk."""
    harness.need("h5py")
    data = _shuffle_and_deflate(period()[0, 0, :1024])
    with importlib.import_module("h5py").File(path, "w") as file:
        field = file.create_dataset("t", (count, 1024), "f4", chunks=(1, 1024), shuffle=True, compression="gzip")
        for row in range(count):
            field.id.write_direct_chunk((row, 0), data)
    return path
