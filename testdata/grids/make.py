"""Writes the gridded files of the tests with the formats' own libraries, and expected.npz with what they hold.

It needs numpy, h5py, hdf5plugin, netCDF4, xarray and zarr 3. In expected.npz, FILE:NAME is an array as f64, with NaN
for what is missing. Packed values are worked out in fractions.
"""

from __future__ import annotations

import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import numcodecs
import numpy as np
import xarray
import zarr
from zarr import codecs

EXPECTED: dict[str, Any] = {}
RANDOM = np.random.default_rng(7)
CUBE = (RANDOM.integers(-20, 20, (5, 7, 9)) / 4).astype("f4")
CHUNK = (2, 3, 5)


def expect(key: str, values: Any) -> None:
    EXPECTED[key] = np.ma.filled(np.ma.asarray(values).astype("f8"), np.nan)


def unpack(stored: Any, scale: float, offset: float) -> Any:
    exact = [float(Fraction(value) * Fraction(scale) + Fraction(offset)) for value in stored.ravel().tolist()]
    return np.reshape(exact, stored.shape)


def write_classic() -> None:
    for version, form in ((1, "NETCDF3_CLASSIC"), (2, "NETCDF3_64BIT_OFFSET"), (5, "NETCDF3_64BIT_DATA")):
        with netCDF4.Dataset(f"cdf{version}.nc", "w", format=form) as file:
            for name, length in (("step", None), ("y", 7), ("x", 9)):
                file.createDimension(name, length)
            file.createVariable("label", "S1", ("y",))
            for name, axes, values in (
                ("wind", ("step", "y", "x"), CUBE),
                ("depth", ("y", "x"), CUBE[1].astype("f8")),
                ("flag", ("step", "x"), (CUBE[:, 0] * 4).astype("i1")),
                ("one", (), np.array(3, "i2")),
            ):
                file.createVariable(name, values.dtype, axes)[...] = values
                expect(f"cdf{version}.nc:{name}", values)


def write_conventions(path: str, form: str) -> None:
    whole = np.array([-3, -2, -1, 0, 1, 2, 3, 100, -32767])
    real = np.array([-3, -2, -0.0, 0, 0.1, 1e20, np.inf, 100, netCDF4.default_fillvals["f4"]], "f4")
    huge = np.array([2**62 + 1, 2**62 + 511, 2**53 + 1, -(2**63) + 5, 3**39, 7**22, 2**55 + 4, -1, 0], "i8")
    short, byte = whole.astype("i2"), whole.astype("i1")
    cases: dict[str, tuple[Any, dict[str, Any], Any, list[int]]] = {  # stored, attributes, values, missing places
        "default": (short, {}, short, [8]),
        "default_real": (real, {}, real, [8]),
        "fill": (short, {"_FillValue": short[1]}, short, [1]),
        "fill_zero": (real, {"_FillValue": real[3]}, real, [2, 3]),
        "fill_wide": (huge, {"_FillValue": huge[0]}, huge, [0]),
        "missing": (real, {"missing_value": [1e20, 0.1]}, real, [4, 5, 8]),
        "range": (real.astype("f8"), {"valid_range": [-2.0, 100.0]}, real, [0, 5, 6, 8]),
        "least": (byte, {"valid_min": byte[2]}, byte, [0, 1]),
        "unsigned": (byte, {"_Unsigned": "true", "_FillValue": byte[2]}, byte.view("u1"), [2]),
        "packed": (short, {"scale_factor": 0.1, "add_offset": 0.3}, unpack(short, 0.1, 0.3), [8]),
        "packed_limit": (short, {"scale_factor": 0.5, "valid_max": 1.0}, short / 2, [6, 7, 8]),
        "packed_wide": (huge, {"scale_factor": 1 / 3, "add_offset": 0.1}, unpack(huge, 1 / 3, 0.1), []),
        "packed_tie": (huge, {"add_offset": 2.0**-70}, unpack(huge, 1, 2.0**-70), []),
        "worded": (short, {"missing_value": "none", "valid_max": 70000}, short, [8]),
    }
    with netCDF4.Dataset(path, "w", format=form) as file:
        file.createDimension("x", 9)
        for name, (stored, attributes, values, missing) in cases.items():
            variable = file.createVariable(name, stored.dtype, ("x",), fill_value=attributes.pop("_FillValue", None))
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[...] = stored
            expect(f"{path}:{name}", np.ma.array(values, mask=np.isin(range(9), missing)))


def write_dimensions() -> None:
    with netCDF4.Dataset("dimensions.nc", "w") as file:
        for name, length in (("time", None), ("x", 3), ("station", 2)):
            file.createDimension(name, length)
        file.createVariable("long", "f4", ("time", "x"), compression="zlib")[:5] = CUBE[:, 0, :3]
        file.createVariable("short", ">i2", ("time", "x"), endian="big", chunksizes=(4, 2))[:3] = np.ones((3, 3))
        file.createVariable("x", "i4", ("station",))[...] = [4, 5]
        file.createVariable("station", "i4", ("station", "x"))[...] = np.arange(6).reshape(2, 3)
        file.createGroup("inner").createVariable("v", "f8", ("x",))[...] = [1, 2, 3]
        for name in ("long", "short", "x", "station", "inner/v"):
            expect(f"dimensions.nc:{name}", file[name][...])


def write_hdf5() -> None:
    compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    compact.set_layout(h5py.h5d.COMPACT)
    whole = (CUBE * 4).astype("i4")
    record = np.zeros(6, [("id", "u1"), ("at", [("x", ">f4"), ("tag", "S2")]), ("pair", "i2", (2,))])
    record["id"], record["at"]["x"], record["pair"] = range(6), CUBE[0, 0, :6], whole[0, :6, :2]
    noted = np.array([("a", 1.5), ("b", -2)], [("note", h5py.string_dtype()), ("mass", "f8")])
    with h5py.File("storage.h5", "w", userblock_size=4096, libver=("v108", "v110")) as file:
        options: dict[str, dict[str, Any]] = {
            "contiguous": {"dtype": ">f8"},
            "compact": {"dcpl": compact},
            "chunked": {"chunks": CHUNK, "dtype": "f2"},
            "deflate": {"chunks": CHUNK, "compression": "gzip", "shuffle": True, "fletcher32": True},
            "lzf": {"chunks": CUBE.shape, "compression": "lzf", "shuffle": True, "dtype": "f8"},
            "zstd": {"chunks": CUBE.shape, "shuffle": True, "dtype": "f2", **hdf5plugin.Zstd()},
            "blosc": {"chunks": CUBE.shape, **hdf5plugin.Blosc()},
            "szip": {"chunks": (5, 4, 9), "compression": "szip"},
            "scale_offset": {"data": whole, "chunks": CHUNK, "scaleoffset": 0},
            "scale_offset_lzf": {"data": whole // 30, "chunks": CUBE.shape, "scaleoffset": 16, "compression": "lzf"},
        }
        for name, settings in options.items():
            file.create_dataset(name, **{"data": CUBE, **settings})
        narrow, packing = h5py.h5t.STD_I32LE.copy(), h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        narrow.set_precision(9)
        narrow.set_offset(3)
        packing.set_chunk(CHUNK)
        packing.set_filter(h5py.h5z.FILTER_NBIT)
        space = h5py.h5s.create_simple(CUBE.shape)
        h5py.h5d.create(file.id, b"nbit", narrow, space, packing).write(h5py.h5s.ALL, h5py.h5s.ALL, whole)
        file.create_dataset("sparse", CUBE.shape, ">f4", chunks=CHUNK, fillvalue=0.5)[3, 4:] = CUBE[3, 4:]
        file.create_dataset("unwritten", (2, 2), "i2", fillvalue=-4)
        for name, dataset in file.items():
            expect(f"storage.h5:{name}", dataset[...])
        file.create_dataset("table", data=record, chunks=(4,), compression="gzip")
        file["noted"] = noted
        for name, values in (("table.id", record["id"]), ("table.at.x", record["at"]["x"])):
            expect(f"storage.h5:{name}", values)
        expect("storage.h5:table.pair", record["pair"])
        expect("storage.h5:noted.mass", noted["mass"])
    with h5py.File("records.h5", "w", libver=("v108", "v110")) as file:
        wide = np.zeros((50, 7), [("a", "u1"), ("b", ">f8"), ("c", "i2"), ("d", "i4")])
        for factor, name in enumerate("abcd", 1):
            wide[name] = np.arange(350).reshape(50, 7) % 50 * factor
        file["flat"] = wide
        file.create_dataset("packed", data=wide, chunks=(9, 4), compression="gzip", shuffle=True)
        file.create_dataset("sparse", wide.shape, wide.dtype, chunks=(9, 7), fletcher32=True)[20:] = wide[20:]
    with h5py.File("links.h5", "w", libver=("v108", "v110")) as file:
        file["a/x"] = [1, 2]
        file["a/loop"], file["b"], file["soft"] = file["a"], file["a/x"], h5py.SoftLink("/a/x")
        file["away"] = h5py.ExternalLink("other.h5", "/x")
        file.create_dataset("apart", (2,), "i4", external=[("other.h5", 0, 8)])
        layout = h5py.VirtualLayout((2,), "i4", maxshape=(None,))
        layout[0 : h5py.h5s.UNLIMITED] = h5py.VirtualSource("other.h5", "x", (2,), maxshape=(None,))[
            0 : h5py.h5s.UNLIMITED
        ]
        file.create_virtual_dataset("pieced", layout)
        odd = file.create_dataset("odd", (2,), "i4", chunks=(2,), compression=40001, allow_unknown_filter=True)
        odd.id.write_direct_chunk((0,), bytes(8))
        file.create_dataset("vast", (1 << 20, 1 << 20), "i1", chunks=(1 << 15, 1 << 15))


def write_newer() -> None:
    """libhdf5 1.10 does not know these forms of an enum. The copy is made while the file is open."""
    with h5py.File("newer.h5", "w", libver=("v112", "v112")) as file:
        file["flags"], file["plain"], file["tagged"] = [True, True], [3, 4], [5]
        file.attrs["done"] = file["tagged"].attrs["done"] = True
        file.flush()
        shutil.copy("newer.h5", "open.h5")


def write_zarr(folder: Path) -> None:
    shards: dict[str, Any] = {"shards": (4, 6, 10)}
    turned = codecs.ShardingCodec(chunk_shape=(2, 3, 2), codecs=[codecs.BytesCodec()], index_location="start")
    inner = codecs.ShardingCodec(chunk_shape=(1, 3, 2), codecs=[codecs.BytesCodec()], index_location="start")
    nested = codecs.ShardingCodec(chunk_shape=(3, 2, 6), codecs=[codecs.TransposeCodec(order=(1, 0, 2)), inner])
    stores: dict[Any, dict[str, dict[str, Any]]] = {
        2: {
            "zlib": {"compressors": numcodecs.Zlib(), "order": "F", "dtype": ">f8"},
            "blosc": {"compressors": numcodecs.Blosc("zstd", 5, 2), "chunks": CUBE.shape},
        },
        3: {
            "gzip": {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]},
            "zstd": {"filters": codecs.TransposeCodec(order=(2, 0, 1)), **shards},
            "prefixed": {"compressors": codecs.numcodecs.Zlib(), "chunks": CUBE.shape},
            "nested": {"chunks": (6, 4, 12), "serializer": nested, "compressors": None},
            "turned": {
                "chunks": (6, 6, 10),
                "filters": codecs.TransposeCodec(order=(2, 0, 1)),
                "serializer": turned,
                "compressors": None,
            },
        },
    }
    for version, arrays in stores.items():
        root = zarr.open_group(folder / f"v{version}.zarr", mode="w", zarr_format=version)
        for name, settings in arrays.items():
            root.create_array(name, shape=CUBE.shape, **{"dtype": "f4", "chunks": CHUNK, **settings})[...] = CUBE
            expect(f"v{version}.zarr:{name}", CUBE)
        sparse = root.create_array("in/sparse", shape=(3, 4), dtype="u8", chunks=(2, 2), fill_value=2**64 - 1)
        sparse[2, 3] = 5
        expect(f"v{version}.zarr:in/sparse", sparse[...])


def write_climate(folder: Path) -> None:
    sst = 280 + CUBE[:4, :2, :3].astype("f8")
    sst[:, 0, 0] = sst[1, 1, 2] = np.nan
    data = xarray.Dataset(
        {
            "sst": (("time", "lat", "lon"), sst),
            "area": (("lat", "lon"), sst[1] - 270),
            "edges": (("lat", "two"), np.eye(2)),
        },
        {
            "time": ("time", [15, 45, 75, 105], {"units": "days since 2020-01-01", "calendar": "360_day"}),
            "lat": ("lat", [-30.0, 30.0], {"units": "degrees_north", "bounds": "edges"}),
            "lon": ("lon", np.array([0, 120, 240], "f4"), {"units": "degrees_east"}),
            "height": 2.0,
        },
    )
    packing = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 280.0, "_FillValue": -999}
    encoding: Any = {"sst": packing, "area": {"_FillValue": -1.0}}
    data.to_netcdf("climate.nc", encoding={**encoding, "sst": {**packing, "zlib": True, "chunksizes": (3, 1, 2)}})
    data.to_zarr(folder / "climate2.zarr", zarr_format=2, encoding=encoding, consolidated=False)
    data.to_zarr(folder / "climate3.zarr", zarr_format=3, encoding=encoding, consolidated=False)
    for file in ("climate.nc", "climate2.zarr", "climate3.zarr"):
        for name in ("sst", "area"):
            expect(f"{file}:{name}", data[name].values)


WORDS = ["pear", "fig", "", "pêche", "fig"]
POWERS = 2.0 ** np.arange(5)


def write_strings() -> None:
    """Each variable but `v` and `code` holds WORDS."""
    encoded = np.array([word.encode() for word in WORDS])
    for path, form in (("strings3.nc", "NETCDF3_CLASSIC"), ("strings4.nc", "NETCDF4")):
        with netCDF4.Dataset(path, "w", format=form) as file:
            for name, length in (("time", None), ("site", 5), ("length", 8)):
                file.createDimension(name, length)
            file.createVariable("v", "f8", ("time", "site"))[:] = [POWERS, 32 * POWERS]
            file.createVariable("code", "S1", ("site",))[:] = np.array(list("abaab"), "S1")
            file.createVariable("ended", "S1", ("site", "length"))[:] = encoded.astype("S8").view("S1").reshape(5, 8)
            blanks = np.array([word.ljust(8) for word in encoded])
            file.createVariable("padded", "S1", ("site", "length"))[:] = blanks.view("S1").reshape(5, 8)
            if form == "NETCDF4":
                file.createVariable("free", str, ("site",))[:] = np.array(WORDS, object)
                filled = file.createVariable("filled", str, ("site",), fill_value="fig", chunksizes=(1,))
                for place in (0, 2, 3):
                    filled[place] = WORDS[place]
    with h5py.File("strings.h5", "w", libver=("earliest", "v110")) as file:
        file["v"], file["fixed"] = POWERS, encoded
        file.create_dataset("free", data=WORDS, dtype=h5py.string_dtype(), chunks=(2,), compression="lzf")
        rows = np.array(list(zip(WORDS, POWERS)), [("word", h5py.string_dtype()), ("mass", "f4")])
        file.create_dataset("table", data=rows, chunks=(3,), compression="gzip", shuffle=True)
        many = np.array([f"k{i % 3}" for i in range(40000)], "S40")
        file.create_dataset("many", data=many, chunks=(9000,), compression="gzip")


def write_programs() -> None:
    """What R, xarray, AnnData, a weather radar and MATLAB write."""
    with h5py.File("programs.h5", "w", libver=("v108", "v110")) as file:

        def put(name: str, values: Any, **attributes: Any) -> None:
            file.create_dataset(name, data=values).attrs.update(attributes)

        put("r/whole", np.array([3, -(2**31), 4], "i4"), **{"rhdf5-NA.OK": 1})
        put("r/bytes", np.array([1, -128, 1], "i1"), **{"storage.mode": "logical"})
        put("r/unmarked", np.array([3, -(2**31), 4], "i4"))
        put("r/logical", np.array([1, -7, 1], h5py.enum_dtype({"FALSE": 0, "TRUE": 1, "NA": -7}, ">i2")))
        put("times", [3, -(2**63), 4], units="days since 2001-01-01")
        put("obs/n/values", [3, 0, 4])
        put("obs/n/mask", [False, True, False])
        put("obs/kind/codes", np.array([1, -1, 0], "i1"))
        file["obs/n"].attrs["encoding-type"] = "nullable-integer"
        file["obs/kind"].attrs["encoding-type"] = "categorical"
        file.attrs["Conventions"] = "ODIM_H5/V2_4"
        for name in ("dataset1/data1/data", "dataset1/data2/data", "dataset1/data1/quality1/data"):
            put(name, np.array([0, 10, 20, 255], "u1"))
        file.create_group("dataset1/what").attrs.update(gain=0.5, offset=-1.0, nodata=255.0, undetect=0.0)
        file.create_group("dataset1/data2/what").attrs.update(gain=2.0)
        put("matlab/none", np.array([3, 0], "u8"), MATLAB_class="single", MATLAB_empty=1)
        put("matlab/word", np.array([[104], [233]], "u2"), MATLAB_class="char")
        put("matlab/table", np.array([[0xDD000000, 2]], "u4"), MATLAB_class="table")
        put("matlab/sparse/ir", np.array([0, 2], "u8"))
        file["matlab/sparse"].attrs["MATLAB_sparse"] = 3
        put("#refs#/b", np.array([9], "u1"), MATLAB_class="uint8")
        put("#subsystem#/MCOS", [1])
        file.create_dataset("plain/t", data=[0, 1, 2], maxshape=(None,)).make_scale()
        file.create_dataset("plain/v", data=np.array([1, 65535], "u2"), maxshape=(None,))
        file["plain/v"].dims[0].attach_scale(file["plain/t"])
    with h5py.File("aliases.h5", "w", libver=("v108", "v110")) as file:
        file["run/x"], file["run/table"] = [1, 2], np.array([(4, 8)], [("a", "i4"), ("b", "i4")])
        file["second"], file["t.b"] = file["run/x"], [16]
        targets = {"latest": "/run", "run/near": "./x", "chain": "latest//near", "root": "/", "rows": "run/table"}
        for name, target in {**targets, "t": "run/x", "lost": "/run/y", "loop": "/loop"}.items():
            file[name] = h5py.SoftLink(target)


def write_unchecked() -> None:
    """In the oldest form, where no metadata has a checksum."""
    with h5py.File("unchecked.h5", "w", libver=("earliest", "v110")) as file:
        values = np.arange(140, dtype="f4").reshape(70, 2)
        file.create_dataset("a", data=values, chunks=(1, 2))
        file.create_dataset("b", data=values, chunks=(30, 2), compression="gzip", shuffle=True)
        file.create_dataset("c", data=values[:9].astype("i2"), chunks=(5, 2), scaleoffset=0)
        file.create_dataset("d", data=values[:9].astype("i2"), chunks=(5, 2), scaleoffset=16)
        file.create_dataset("names", data=WORDS, dtype=h5py.string_dtype())
        file.create_dataset("x", data=[0.5, 1.5]).make_scale()
        file["b"].dims[1].attach_scale(file["x"])
        file["b"].attrs["units"] = "m"


def write_more_zarr(folder: Path) -> None:
    filters = {
        2: {"filters": [numcodecs.BitRound(10), numcodecs.Shuffle(8)]},
        3: {
            "filters": codecs.numcodecs.BitRound(keepbits=10),
            "compressors": [codecs.numcodecs.Shuffle(elementsize=8), codecs.GzipCodec()],
        },
    }
    for version in (2, 3):
        root = zarr.open_group(folder / f"strings{version}.zarr", mode="w", zarr_format=version)
        plain: dict[str, Any] = {
            "chunks": (2,),
            "compressors": numcodecs.Zlib() if version == 2 else codecs.GzipCodec(),
        }
        root.create_array("v", shape=(5,), dtype="f8", **{**plain, **filters[version]})[...] = POWERS
        root.create_array("free", shape=(5,), dtype=str, fill_value="fig", **plain)[...] = WORDS
        root.create_array("wide", shape=(5,), dtype="U6", **plain)[...] = WORDS
        root.create_array("fixed", shape=(5,), dtype="S6", fill_value=b"fig", **plain)[...] = [
            w.encode() for w in WORDS
        ]
        root.create_array("long", shape=(2,), dtype=str, **plain)[...] = ["a" * 300000] * 2
        days = np.array(["2020-01-02", "NaT", "2020-01-02", "2021-03-04", "NaT"], "M8[D]")
        root.create_array("day", shape=(5,), dtype=days.dtype, **plain)[...] = days


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


def pack(name: str, *writers: Callable[[Path], None]) -> None:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(name, "w:gz") as archive:
        for write in writers:
            write(Path(folder))
        for store in sorted(Path(folder).iterdir()):
            archive.add(store, store.name, filter=anonymous)


def main() -> None:
    os.chdir(Path(__file__).parent)
    write_classic()
    write_conventions("conventions5.nc", "NETCDF3_64BIT_DATA")
    write_conventions("conventions4.nc", "NETCDF4")
    write_dimensions()
    write_hdf5()
    write_newer()
    write_strings()
    write_programs()
    write_unchecked()
    pack("zarr.tar.gz", write_zarr, write_climate)
    pack("strings.tar.gz", write_more_zarr)
    np.savez_compressed("expected.npz", **EXPECTED)


if __name__ == "__main__":
    main()
