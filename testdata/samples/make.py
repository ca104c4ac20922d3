"""Writes the samples that splitred-guide(7) works on, and `make install` installs. It needs NumPy and netCDF4."""

import gzip
import json
import os
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np


def write_year(year: int, warming: float) -> None:
    """Four seasons at two latitudes and three longitudes. One point is land, and has no values."""
    sst = np.ma.array(np.add.outer([0, 2, 6, 4], [[20, 21, 22], [4, 5, 6]]) + warming)
    sst[:, 1, 2] = np.ma.masked
    start = 365 * (year - 2021)
    variables = {
        "time": ("i4", ("time",), start + np.array([14, 104, 195, 287]), "days since 2021-01-01"),
        "lat": ("f4", ("lat",), [0, 60], "degrees_north"),
        "lon": ("f4", ("lon",), [0, 10, 20], "degrees_east"),
        "month": ("i4", ("time",), [1, 4, 7, 10], "1"),
        "area": ("f4", ("lat", "lon"), [[2, 2, 2], [1, 1, 1]], "1"),
        "sst": ("f4", ("time", "lat", "lon"), sst, "degC"),
    }
    with netCDF4.Dataset(f"sea-{year}.nc", "w", format="NETCDF3_CLASSIC") as file:
        for name, length in zip(("time", "lat", "lon"), sst.shape, strict=True):
            file.createDimension(name, length)
        for name, (dtype, axes, values, units) in variables.items():
            variable = file.createVariable(name, dtype, axes, fill_value=-999 if name == "sst" else None)
            variable.units = units
            variable[:] = values


def write_tensors(file: str, tensors: dict[str, Any]) -> None:
    """Lists become f32, and arrays are int8."""
    header, data = {}, b""
    for name, values in tensors.items():
        tag, array = ("I8", values) if isinstance(values, np.ndarray) else ("F32", np.array(values, "<f4"))
        header[name] = {"dtype": tag, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header).encode()
    Path(f"{file}.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)


def write_models() -> None:
    first = {"layers.0.bias": [0, 12], "layers.0.weight": [[1, -2], [2, 4]]}
    write_tensors("model", first | {"layers.1.bias": [0.5, 0], "layers.1.weight": [[1, -1], [np.nan, 2]]})
    write_tensors("base", {"up": [[8, 0], [0, 6]], "down": [[3, 0], [4, 0]]})
    write_tensors("tuned", {"up": [[8, 1], [0, 6]], "down": [[3, 0], [4, 0]]})
    up = {"model.up": np.array([[127, 0], [0, 96]], "i1"), "model.up_scale": [1 / 16]}
    write_tensors("int8", up | {"model.down": np.array([[48, 0], [56, 0]], "i1"), "model.down_scale": [1 / 16]})


def main() -> None:
    os.chdir(Path(__file__).parent)
    Path("birds.csv").write_text(
        "species,year,mass\nrobin,2021,18\nwren,2021,9.5\nrobin,2022,21\nwren,2022,\nwren,2023,10.5\n"
    )
    rows = np.outer(np.arange(1, 1001), [1, 0.5, -0.25]).astype("<f4")
    Path("sensors.bin.gz").write_bytes(gzip.compress(b"three sensors".ljust(16, b"\0") + rows.tobytes(), mtime=0))
    np.save("cube.npy", np.arange(24.0).reshape(2, 3, 4))
    np.savez("run1.npz", pressure=np.ones(3), speed=np.array([0, 3, 4.0625], "f4"))
    np.savez("run2.npz", pressure=np.ones(3), speed=np.array([0, 3, 4], "f4"))
    write_year(2021, 0)
    write_year(2022, 1)
    write_models()


if __name__ == "__main__":
    main()
