"""Writes Parquet with NumPy alone: a column from each array of one or two axes, whose mask gives its nulls."""

from __future__ import annotations

import gzip
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# The physical type, how it is stored, and the converted type.
TYPES = {
    "bool": (0, "?", None),
    "int8": (1, "<i4", 15),
    "int16": (1, "<i4", 16),
    "int32": (1, "<i4", None),
    "int64": (2, "<i8", None),
    "uint8": (1, "<u4", 11),
    "uint16": (1, "<u4", 12),
    "uint32": (1, "<u4", 13),
    "uint64": (2, "<u8", 14),
    "float16": (7, "<f2", None),
    "float32": (4, "<f4", None),
    "float64": (5, "<f8", None),
}
PLAIN, RLE, DICTIONARY = 0, 3, 8
Fields = dict[int, object]
STORED, GZIP, ZSTD = 0, 2, 6
COMPRESS: dict[int, Callable[[bytes], bytes]] = {
    STORED: bytes,
    GZIP: lambda data: gzip.compress(data, 1),
    ZSTD: lambda data: subprocess.check_output("zstd", input=data),
}


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def typed(value: object) -> tuple[int, bytes]:
    if isinstance(value, int):
        return 5 if value < 2**31 else 6, varint(2 * value)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, b"\xfc" + varint(len(value)) + b"".join(map(thrift, value))
    assert isinstance(value, dict)
    return 12, thrift(value)


def thrift(fields: Fields) -> bytes:
    written, last = b"", 0
    for number in sorted(number for number in fields if fields[number] is not None):
        kind, data = typed(fields[number])
        written, last = written + bytes([number - last << 4 | kind]) + data, number
    return written + b"\0"


def runs(values: np.ndarray, width: int) -> bytes:
    if len(values) and (values == values[0]).all():
        return varint(2 * len(values)) + int(values[0]).to_bytes((width + 7) // 8, "little")
    bits = np.pad(values, (0, -len(values) % 8))[:, None] >> np.arange(width) & 1
    return varint(2 * len(bits) // 8 + 1) + np.packbits(bits, bitorder="little").tobytes()


def plain(values: np.ndarray) -> bytes:
    stored = values.astype(TYPES[values.dtype.name][1])
    return (np.packbits(stored, bitorder="little") if stored.dtype == bool else stored).tobytes()


@dataclass
class Writer:
    group_rows: int = 1 << 20
    page_values: int = 1 << 14  # a list may go on in the next page
    has_dictionary: bool = False
    codec: int = STORED
    version: int = 1
    statistics: str = "true"  # or "none", or "false": no nulls, and nothing but 0

    def _page(self, kind: int, header: Fields, levels: bytes, data: bytes) -> bytes:
        stored = levels + COMPRESS[self.codec](data)
        return thrift({1: kind, 2: len(levels + data), 3: len(stored), {0: 5, 2: 7, 3: 8}[kind]: header}) + stored

    def _data_page(self, count: int, repetition: bytes, definition: bytes, encoding: int, data: bytes) -> bytes:
        if self.version == 2:
            return self._page(
                3, {1: count, 4: encoding, 5: len(definition), 6: len(repetition)}, repetition + definition, data
            )
        levels = b"".join(struct.pack("<I", len(each)) + each for each in (repetition, definition) if each)
        return self._page(0, {1: count, 2: encoding, 3: RLE, 4: RLE}, b"", levels + data)

    def _pages(self, x: np.ndarray) -> bytes:
        values, valid = np.ma.getdata(x).ravel(), ~np.ma.getmaskarray(x).ravel()
        starts = np.arange(len(values)) % x[:1].size == 0
        pages, indices = [], None
        if self.has_dictionary and x.dtype != bool:
            entries, indices = np.unique(values.view(f"u{x.itemsize}"), return_inverse=True)
            pages.append(self._page(2, {1: len(entries), 2: PLAIN}, b"", plain(entries.view(x.dtype))))
        for at in range(0, len(values), self.page_values):
            part = slice(at, at + self.page_values)
            repetition = runs(1 - starts[part], 1) if x.ndim > 1 else b""
            definition = runs(valid[part] + x.ndim - 1, x.ndim)
            if indices is None:
                encoding, data = PLAIN, plain(values[part][valid[part]])
            else:
                width = int(indices.max()).bit_length()
                encoding, data = DICTIONARY, bytes([width]) + runs(indices[part][valid[part]], width)
            pages.append(self._data_page(len(valid[part]), repetition, definition, encoding, data))
        return b"".join(pages)

    def _statistics(self, x: np.ndarray) -> Fields | None:
        x = np.zeros(1, x.dtype) if self.statistics == "false" else x
        values = np.ma.compressed(x)
        bounds = {5: plain(values.max(keepdims=True)), 6: plain(values.min(keepdims=True))} if len(values) else {}
        return None if self.statistics == "none" else {3: x.size - len(values), **bounds}

    def file(self, columns: dict[str, np.ndarray]) -> bytes:
        data, groups, rows = bytearray(b"PAR1"), [], len(next(iter(columns.values())))
        for first in range(0, rows, self.group_rows):
            chunks = []
            for whole in columns.values():
                x = whole[first : first + self.group_rows]
                pages = self._pages(x)
                facts = {1: TYPES[x.dtype.name][0], 4: self.codec, 5: x.size, 7: len(pages), 9: len(data)}
                chunks.append({3: {**facts, 12: self._statistics(x)}})
                data += pages
            groups.append({1: chunks, 3: len(x)})
        schema: list[Fields] = [{4: b"table", 5: len(columns)}]
        for name, x in columns.items():
            physical, _, converted = TYPES[x.dtype.name]
            if x.ndim > 1:
                schema += [{3: 0, 4: name.encode(), 5: 1, 6: 3}, {3: 2, 4: b"list", 5: 1}]
            half: Fields = {2: 2, 10: {15: {}}} if x.dtype == np.float16 else {}
            schema.append({1: physical, 3: 1, 4: name.encode(), 6: converted, **half})
        footer = thrift({2: schema, 3: rows, 4: groups})
        return bytes(data + footer + struct.pack("<I", len(footer)) + b"PAR1")
