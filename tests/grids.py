"""For grids.bats: checks the stored files' elements, and chunked arrays of random shapes against the same as .npy."""

from __future__ import annotations

import io
import itertools
import json
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np


def run(*arguments: Any) -> bytes:
    return subprocess.run(["splitred", *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def check_elements(expected_path: str, files: list[str]) -> None:
    """Every axis is kept, so that each cell is one element, or is empty."""
    with np.load(expected_path) as expected:
        keys = [key for key in expected if key.split(":")[0] in files]
        assert {key.split(":")[0] for key in keys} == set(files)
        for key in keys:
            want = expected[key]
            keep = ["--keep", ",".join(map(str, range(want.ndim)))] if want.ndim else []
            got = np.load(io.BytesIO(run("max,count", key, *keep, "--out-dtype", "f64", "--to", "npz", "-q")))
            assert np.array_equal(got["max"], want, equal_nan=True), key
            assert np.array_equal(got["count"], ~np.isnan(want)), key


def write_zarr(path: str, values: Any, chunk: list[int], order: Any = "C", **attributes: Any) -> None:
    """Version 2, with zlib. A chunk of only zeros is left out."""
    folder = Path(path)
    folder.mkdir()
    metadata = {"zarr_format": 2, "shape": values.shape, "chunks": chunk, "dtype": values.dtype.str, "order": order}
    (folder / ".zarray").write_text(json.dumps({**metadata, "compressor": {"id": "zlib"}, "fill_value": 0}))
    (folder / ".zattrs").write_text(json.dumps(attributes))
    padded = np.pad(values, [(0, -length % step) for length, step in zip(values.shape, chunk)]).astype(values.dtype)
    for place in itertools.product(*(range(length // step) for length, step in zip(padded.shape, chunk))):
        block = padded[tuple(slice(i * step, (i + 1) * step) for i, step in zip(place, chunk))]
        if block.any():
            (folder / ".".join(map(str, place))).write_bytes(zlib.compress(block.tobytes(order), 1))


def check_conventions(length: int) -> None:
    """The scale and the offset make every value exact."""
    stored = np.arange(length) * 7 % 101
    rules: list[tuple[dict[str, Any], Any]] = [
        ({"missing_value": [5, 0, 9], "valid_range": [3, 99]}, np.isin(stored, [0, 1, 2, 5, 9, 100])),
        ({"scale_factor": 0.25, "add_offset": 3, "_FillValue": 7, "valid_min": 2}, np.isin(stored, [0, 1, 7])),
        ({"scale_factor": 0.25, "add_offset": 3, "valid_max": 27.5}, None),
    ]
    dtypes = ["i1", "u1", ">i2", "<u2", ">i4", "<u4", ">i8", "<f2", ">f4", "<f8"]
    for number, (dtype, (attributes, missing)) in enumerate(itertools.product(dtypes, rules)):
        values = stored * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
        if missing is None:
            missing = (stored if "f" in dtype else values) > 27.5
        write_zarr(f"{number}.zarr", stored.astype(dtype), [length], **attributes)
        got = np.load(io.BytesIO(run("max", f"{number}.zarr", "--keep", 0, "--out-dtype", "f64", "--to", "npy", "-q")))
        assert np.array_equal(got, np.where(missing, np.nan, values), equal_nan=True), (dtype, attributes)


def random_job(random: Any, shape: list[int]) -> list[Any]:
    entries = [
        str(random.integers(length))
        if kind == 0
        else f"{random.integers(length // 2 + 1)}::{kind}"
        if kind < 4
        else ":"
        for length, kind in zip(shape, random.integers(9, size=len(shape)))
    ]
    rank = sum(":" in entry for entry in entries)
    axes = [str(axis) for axis in range(rank) if random.random() < 0.55]
    job = [random.choice(["sum,count", "mean,argmax,argmin"]), "--slice", ",".join(entries)]
    cut = ["--every", 3] if rank and random.random() < 0.25 else []
    return job + cut + (["--axis", ",".join(axes)] if axes else [])


def check_random(seed: int, count: int) -> None:
    """Prints how the chunks were put in order, for each job that says so."""
    random = np.random.default_rng(seed)
    for number in range(count):
        rank = int(random.integers(1, 5))
        shape = random.integers(1, [3000, 90, 24, 12][rank - 1], size=rank).tolist()
        chunk = [
            int(random.integers(length // 4 + 1, length + 2)) if random.random() < 0.8 or length > 24 else 1
            for length in shape
        ]
        values = random.integers(-99, 99, shape).astype(random.choice(["<f4", ">f8", ">i2", "i1"]))
        values[tuple(slice(step) for step in chunk)] = 0
        write_zarr(f"{number}.zarr", values, chunk, str(random.choice(["C", "F"])))
        np.save("plain.npy", values)
        for _ in range(4):
            job = random_job(random, shape)
            schedule = ["-j", random.choice([1, 2, 5]), "--chunk", random.choice(["4K", "1M"]), "-v"]
            want = run(*job, "plain.npy", "--device", "cpu")
            assert run(*job, f"{number}.zarr", *schedule) == want, (shape, chunk, job, schedule)


if __name__ == "__main__":
    if sys.argv[1] == "elements":
        check_elements(sys.argv[2], sys.argv[3:])
    elif sys.argv[1] == "conventions":
        check_conventions(int(sys.argv[2]))
    else:
        check_random(int(sys.argv[2]), int(sys.argv[3]))
