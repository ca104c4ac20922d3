"""Writes the tests' Parquet and Arrow files with PyArrow, into tables.tar.gz, and the fuzzers' corpora.

Beside each file in `values/` lies what `splitred max --every 1` must print for it, worked out from Python's values.
"""

from __future__ import annotations

import io
import tarfile
from datetime import date, datetime, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).resolve().parent
FILES: dict[str, bytes] = {}
RANDOM = np.random.default_rng(7)
ROWS = 150
NUMBERS = "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 ?".split()
WORDS = [None, "", "a", "a key of more than twelve bytes", "a key of more than that", "é"]


def parquet(columns: Any, rows: int = 70, **options: Any) -> bytes:
    sink = pa.BufferOutputStream()
    options = {"data_page_size": 100, "write_batch_size": 23, "store_schema": False, "compression": "none"} | options
    pq.write_table(pa.table(columns), sink, row_group_size=rows, **options)
    return bytes(sink.getvalue())


def arrow(columns: Any, rows: int = 70, is_file: bool = False, **options: Any) -> bytes:
    table, sink = pa.table(columns), pa.BufferOutputStream()
    start = pa.ipc.new_file if is_file else pa.ipc.new_stream
    with start(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, rows)
    return bytes(sink.getvalue())


def in_both(name: str, columns: Any, rows: int = 2) -> None:
    FILES[f"{name}.parquet"], FILES[f"{name}.arrow"] = parquet(columns, rows), arrow(columns, rows)


def numbers(codes: list[str]) -> dict[str, Any]:
    """For each, one column with both ends of its range, and one with nulls."""
    columns = {}
    for code in codes:
        dtype = np.dtype(code)
        x = (RANDOM.integers(-40, 40, ROWS) / (4 if dtype.kind == "f" else 1)).astype(
            "f8" if dtype.kind == "f" else "i8"
        )
        x = x > 0 if code == "?" else x.astype(dtype)
        if dtype.kind in "iu":
            x[7:9] = np.iinfo(dtype).min, np.iinfo(dtype).max
        columns[dtype.name] = pa.array(x)
        columns[dtype.name + " nulls"] = pa.array(x, mask=(RANDOM.random(ROWS) < 0.2) | (np.arange(ROWS) // 40 == 2))
    return columns


def spelt(value: Any) -> str:
    return "nan" if value is None else repr(value + 0).removesuffix(".0")


def add_values(name: str, columns: dict[str, Any], data: bytes) -> None:
    floats = {
        key: column.cast("f8") if pa.types.is_floating(column.type) else column for key, column in columns.items()
    }
    lines = [f"{key}\t{spelt(value)}\n" for key, column in floats.items() for value in column.to_pylist()]
    FILES[f"values/{name}"], FILES[f"values/{name}.want"] = data, "".join(lines).encode()


def write_values() -> None:
    every = numbers(NUMBERS)
    options: dict[str, Any]
    encodings = {"PLAIN": NUMBERS, "RLE": ["?"], "DELTA_BINARY_PACKED": NUMBERS[:8], "BYTE_STREAM_SPLIT": NUMBERS[:11]}
    for version in ("1.0", "2.0"):
        for encoding, codes in encodings.items():
            some = {
                name: every[name] for code in codes for name in (np.dtype(code).name, np.dtype(code).name + " nulls")
            }
            options = {"use_dictionary": False, "column_encoding": encoding, "compression": "none"}
            add_values(f"{encoding}-{version}.parquet", some, parquet(some, data_page_version=version, **options))
    some = {name: every[name] for name in ("int32", "int64 nulls", "float64", "float32 nulls")}
    for codec, version in (("snappy", "1.0"), ("gzip", "2.0"), ("zstd", "1.0"), ("lz4", "2.0")):
        options = {"compression": codec, "dictionary_pagesize_limit": 200, "write_page_checksum": True}
        add_values(f"{codec}.parquet", some, parquet(some, data_page_version=version, **options))
    add_values("file.arrow", every, arrow(every, is_file=True))
    add_values("old-stream.arrow", some, arrow(some, use_legacy_format=True))
    add_values(
        "dictionary.arrow", some, arrow({name: column.dictionary_encode("encode") for name, column in some.items()})
    )
    for codec in ("zstd", "lz4"):
        add_values(f"{codec}.arrow", some, arrow(some, compression=codec))


def write_keys() -> None:
    """Row i has word i % 6, and the value i."""
    keys, v = pa.array(WORDS * 20), np.arange(120)
    options: dict[str, Any]
    FILES["keys/dictionary.parquet"] = parquet({"k": keys, "v": v}, compression="none")
    for encoding in ("PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"):
        options = {"use_dictionary": False, "column_encoding": {"k": encoding}, "compression": "none"}
        FILES[f"keys/{encoding}.parquet"] = parquet({"k": keys, "v": v}, **options)
    for kind in ("string", "large_binary", "string_view"):
        FILES[f"keys/{kind}.arrow"] = arrow({"k": pa.array(WORDS * 20, kind), "v": v})
    orders = [WORDS[:3], WORDS[:5], WORDS, WORDS[::-1]]
    batches = [
        pa.record_batch(
            {
                "k": pa.DictionaryArray.from_arrays(pa.array([order.index(WORDS[i % 6]) for i in rows], "i1"), order),
                "v": rows,
            }
        )
        for order, rows in zip(orders, ([0, 1, 2], [3, 4], list(range(5, 60)), list(range(60, 120))), strict=True)
    ]
    FILES["keys/deltas.arrow"] = arrow(pa.Table.from_batches(batches), emit_dictionary_deltas=True)


def write_kinds() -> None:
    days = [(1969, 12, 31), (2020, 2, 29), (2020, 4, 1)]
    times = [datetime(*day, 23, 30, tzinfo=timezone.utc) for day in days] + [None]
    kinds = {
        "v": [1, 2, 4, 8],
        "n": [10, 9, None, -1],
        "day": pa.array([date(*day) for day in days] + [None], pa.date64()),
        "when": pa.array(times, pa.timestamp("us", "+09:00")),
        "price": pa.array(
            [Decimal("0.10"), Decimal("0.20"), None, Decimal("-9999999999999999.99")], pa.decimal128(18, 2)
        ),
        "long": pa.array([Decimal(1)] * 4, pa.decimal128(38, 2)),
        "id": pa.array([UUID(int=i % 2 * 255).bytes for i in range(4)], pa.uuid()),
        "none": pa.nulls(4),
    }
    in_both("kinds", kinds)
    FILES["int96.parquet"] = parquet(
        {name: kinds[name] for name in ("v", "when")}, use_deprecated_int96_timestamps=True
    )
    FILES["brotli.parquet"] = parquet({"a": [1, 2], "b": [3, 4]}, compression={"a": "none", "b": "brotli"})
    nested = {
        "a": [{"b": 1, "c": {"d": 0.5}}, None, {"b": None, "c": None}, {"b": 4, "c": {"d": 2.0}}],
        "pairs": [[1, None], None, [3, 4], [5, 6]],
        "fixed": pa.array([[1, 2, 3]] * 4, pa.list_(pa.float32(), 3)),
        "points": pa.array([[{"x": 1}, {"x": 2}]] * 4, pa.large_list(pa.struct({"x": pa.int8()}))),
        "ragged": [[1, 2], [3, 4], [5], [6, 7, 8]],
        "deep": [[[1]]] * 4,
        "map": pa.array([[("k", 1)], [], None, []], pa.map_(pa.string(), pa.int8())),
    }
    in_both("nested", nested)
    FILES["late-ragged.parquet"] = parquet(
        {"id": np.ones(9000, "i1"), "v": [[1, 2]] * 8998 + [[3], [4, 5, 6]]},
        9000,
        write_batch_size=1000,
        compression="gzip",
    )
    others = {
        "sparse": pa.UnionArray.from_sparse(pa.array([0, 1], "i1"), [pa.array([1, 2]), pa.array(["a", "b"])]),
        "dense": pa.UnionArray.from_dense(pa.array([0, 0], "i1"), pa.array([0, 1], "i4"), [pa.array([1, 2])]),
        "runs": pa.RunEndEncodedArray.from_arrays([2], [1.5]),
        "views": pa.array([[1], [2]], pa.list_view(pa.int8())),
        "text": pa.array(WORDS[3:5], pa.string_view()),
        "v": [3, 4],
    }
    FILES["others.arrow"] = arrow(others)


def write_stream() -> None:
    """In pieces, of which a test makes a stream of any length."""
    rows = np.arange(4096)
    table = pa.table(
        {
            "k": np.array(["x", "y"])[rows % 2],
            "n": rows % 2 + 9,
            "i": rows.astype("i1"),
            "h": np.full(4096, 0.1, "f2"),
            "f": np.full(4096, 0.5),
        }
    )
    nulls = pa.table(
        {name: pa.nulls(1, column.type) for name, column in zip(table.column_names, table.columns, strict=True)}
    )
    FILES["stream/schema"] = bytes(table.schema.serialize())
    FILES["stream/batch"], FILES["stream/nulls"] = (bytes(each.to_batches()[0].serialize()) for each in (table, nulls))


def write_corpora() -> None:
    small = {name: data for name, data in FILES.items() if len(data) < 6000 and name.endswith((".parquet", ".arrow"))}
    some = {name: column[:40] for name, column in numbers(["i2", "f2", "?"]).items()}
    encodings = dict(zip(some, ["DELTA_BINARY_PACKED"] * 2 + ["BYTE_STREAM_SPLIT"] * 2 + ["RLE", "PLAIN"], strict=True))
    small["encodings.parquet"] = parquet(
        some, use_dictionary=False, column_encoding=encodings, compression="none", data_page_version="2.0"
    )
    small["codecs.parquet"] = parquet(some, compression=dict(zip(some, ["snappy", "lz4", "zstd"] * 2, strict=True)))
    small["file.arrow"] = arrow(some, 25, is_file=True)
    for name, data in small.items():
        (HERE.parents[1] / "tests/fuzz/corpus" / Path(name).suffix[1:] / Path(name).stem).write_bytes(data)


for write in (write_values, write_keys, write_kinds, write_stream, write_corpora):
    write()
with tarfile.open(HERE / "tables.tar.gz", "w:gz") as archive:
    for name, data in sorted(FILES.items()):
        member = tarfile.TarInfo(name)
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
