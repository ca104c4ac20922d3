"""One field (time, lat, lon) in each gridded format. Its steps repeat, so each chunk is compressed once."""

import ctypes
import importlib
import itertools
import json
import struct
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import frames
import harness
import numpy as np
from harness import CORES

LAT, LON, PERIOD = 720, 1440, 8
STEP_BYTES = 4 * LAT * LON
AXES = ("time", "lat", "lon")
BY_STEP, BY_TILE = (1, LAT, LON), (PERIOD, 90, 180)
SCALE, OFFSET = 2**-7, 280
FIRST_DAY = "2000-01-01"
TIME_UNITS = f"days since {FIRST_DAY}"

Shape = tuple[int, int, int]


@cache
def period() -> Any:
    """Temperatures: smooth in latitude, with noise."""
    noise = np.random.default_rng(1).standard_normal((PERIOD, LAT, LON), np.float32)
    return noise + (250 + 50 * np.sin(np.linspace(0, np.pi, LAT, dtype="f4")))[:, None]


def steps(size: int) -> int:
    """Of a field of about that many bytes as f32."""
    return max(1, round(size / STEP_BYTES / PERIOD)) * PERIOD


def months(first: int, count: int) -> list[int]:
    """Of these steps, from 0."""
    days = np.datetime64(FIRST_DAY) + np.arange(first, first + count)
    return list((days.astype("M8[M]").astype(int) % 12).tolist())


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
    """Daily, on the whole globe."""
    harness.need("h5py")
    with importlib.import_module("h5py").File(path, "w", track_order=True) as file:
        filters = {"chunks": chunk, "shuffle": True, "compression": "gzip"}
        field = file.create_dataset("t", (steps, LAT, LON), "f4", maxshape=(None, LAT, LON), **filters)
        coordinates = np.arange(steps, dtype="f8"), (np.arange(LAT) + 0.5) / 4 - 90, np.arange(LON) / 4
        for axis, (name, values) in enumerate(zip(AXES, coordinates, strict=True)):
            file.create_dataset(name, data=values, maxshape=(None,) if axis == 0 else None).make_scale(name)
            file[name].attrs["units"] = np.bytes_((TIME_UNITS, "degrees_north", "degrees_east")[axis])
            field.dims[axis].attach_scale(file[name])
        for corner, data in _chunks(steps, chunk, _shuffle_and_deflate):
            field.id.write_direct_chunk(corner, data)
    return path


def _encoded(compressor: dict[str, Any], values: Any) -> bytes:
    data = values.tobytes()
    if compressor["id"] == "zstd":
        return frames.compressed(data, compressor["level"])
    room, size = ctypes.create_string_buffer(2 * len(data)), ctypes.c_size_t
    options = compressor["clevel"], compressor["shuffle"], size(values.itemsize)
    buffers = size(len(data)), data, room, size(len(room))
    length = ctypes.CDLL("libblosc.so.1").blosc_compress_ctx(
        *options, *buffers, compressor["cname"].encode(), size(0), 1
    )
    return room.raw[:length]


def _zarr_array(path: Path, layout: dict[str, Any], **attributes: str) -> None:
    path.mkdir(parents=True)
    (path / ".zarray").write_text(
        json.dumps(layout | {"zarr_format": 2, "order": "C", "fill_value": None, "filters": None})
    )
    (path / ".zattrs").write_text(json.dumps({"_ARRAY_DIMENSIONS": AXES[: len(layout["shape"])], **attributes}))


def zarr(compressor: dict[str, Any], path: Path, steps: int) -> None:
    """Version 2."""
    _zarr_array(path / "t", {"shape": [steps, LAT, LON], "chunks": BY_STEP, "dtype": "<f4", "compressor": compressor})
    _zarr_array(
        path / "time", {"shape": [steps], "chunks": [steps], "dtype": "<f8", "compressor": None}, units=TIME_UNITS
    )
    (path / ".zgroup").write_text('{"zarr_format": 2}')
    np.arange(steps, dtype="<f8").tofile(path / "time" / "0")
    for (step, _, _), data in _chunks(steps, BY_STEP, partial(_encoded, compressor)):
        (path / "t" / f"{step}.0.0").write_bytes(data)


def _name(text: str) -> bytes:
    return struct.pack(">i", len(text)) + text.encode() + bytes(-len(text) % 4)


def classic(path: Path, steps: int) -> None:
    """With 64-bit offsets. Each record has a time, and then a step of packed values."""
    dimension_list, variable_list, attribute_list, char, short, double = 10, 11, 12, 2, 3, 6
    header = b"CDF\2" + struct.pack(">3i", steps, dimension_list, 3)
    header += b"".join(
        _name(name) + struct.pack(">i", length) for name, length in zip(AXES, (0, LAT, LON), strict=True)
    )
    header += bytes(8) + struct.pack(">2i", variable_list, 2)
    time = _name("time") + struct.pack(">4i", 1, 0, attribute_list, 1)
    time += _name("units") + struct.pack(">i", char) + _name(TIME_UNITS)
    field = _name("t") + struct.pack(">6i", 3, 0, 1, 2, attribute_list, 2)
    for name, value in (("scale_factor", SCALE), ("add_offset", OFFSET)):
        field += _name(name) + struct.pack(">2id", double, 1, value)
    start = len(header + time + field) + 2 * 16
    header += (
        time + struct.pack(">2iq", double, 8, start) + field + struct.pack(">2iq", short, 2 * LAT * LON, start + 8)
    )
    with path.open("wb") as file:
        file.write(header)
        for step, values in zip(range(steps), itertools.cycle(packed_period())):
            file.writelines([struct.pack(">d", step), values])


def small_chunks(path: Path, count: int) -> Path:
    """A plain HDF5 file whose rows of 1,024 values are each a chunk."""
    harness.need("h5py")
    data = _shuffle_and_deflate(period()[0, 0, :1024])
    with importlib.import_module("h5py").File(path, "w") as file:
        field = file.create_dataset("t", (count, 1024), "f4", chunks=(1, 1024), shuffle=True, compression="gzip")
        for row in range(count):
            field.id.write_direct_chunk((row, 0), data)
    return path
