"""Writes small classic NetCDF files, for the states of grids."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

TYPES = {"S1": 2, "i2": 3, "i4": 4, "f4": 5, "f8": 6}


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def name(text: str) -> bytes:
    return struct.pack(">i", len(text)) + padded(text.encode())


def listed(tag: int, items: list[bytes]) -> bytes:
    return struct.pack(">ii", tag if items else 0, len(items)) + b"".join(items)


def stored(values: Any) -> bytes:
    return padded(values.astype(values.dtype.newbyteorder(">")).tobytes())


def attribute(key: str, value: Any) -> bytes:
    values = np.frombuffer(value.encode(), "S1") if isinstance(value, str) else np.atleast_1d(value)
    return name(key) + struct.pack(">ii", TYPES[values.dtype.str[1:]], values.size) + stored(values)


def netcdf(path: str, **variables: Any) -> None:
    """Each variable is the names of its axes with blanks between them, its values, and perhaps its attributes."""
    lengths = {axis: n for axes, values, *_ in variables.values() for axis, n in zip(axes.split(), values.shape)}
    heads, bodies = [], []
    for key, (axes, values, *attributes) in variables.items():
        numbers = [list(lengths).index(axis) for axis in axes.split()]
        head = name(key) + struct.pack(f">{len(numbers) + 1}i", len(numbers), *numbers)
        head += listed(12, [attribute(*pair) for given in attributes for pair in given.items()])
        bodies.append(stored(values))
        heads.append(head + struct.pack(">ii", TYPES[values.dtype.str[1:]], len(bodies[-1])))
    start = b"CDF\1" + bytes(4) + listed(10, [name(axis) + struct.pack(">i", n) for axis, n in lengths.items()])
    start += listed(12, [])
    first = len(start) + 8 + sum(len(head) + 4 for head in heads)
    places = np.cumsum([first, *map(len, bodies)])
    with open(path, "wb") as file:
        file.write(start + listed(11, [head + struct.pack(">i", at) for head, at in zip(heads, places)]))
        file.write(b"".join(bodies))


def year(path: str, number: int, steps: int, dtype: str = "f4", **changes: Any) -> None:
    """A year of a series, which counts its days from its own start. Time is the first axis of t, the second of u and
    the last of w, and area has none."""
    values = (np.arange(steps * 6).reshape(steps, 3, 2) * (number % 7 + 5) % 13 / 8).astype(dtype)
    time = {"units": f"days since {number}-01-01", "calendar": changes.pop("calendar", "noleap")}
    variables = {
        "time": ("time", np.arange(steps) / 4, time),
        "lat": ("lat", np.array(changes.pop("lat", [-30.1, 0, 30.1]), dtype), {"units": "degrees_north"}),
        "lon": ("lon", np.array([10, 20], "i2")),
        "t": ("time lat lon", values, {"units": changes.pop("units", "K")}),
        "u": ("lat time lon", values.transpose(1, 0, 2)),
        "w": ("lat lon time", values.transpose(1, 2, 0)),
        "area": ("lat lon", np.arange(1, 7, dtype=dtype).reshape(3, 2)),
        "band": ("lat", np.array([7, 4, 7], "i4")),
    }
    netcdf(path, **{**variables, **changes})
