"""The arrays of drawn.py. Each repeats one block of a prime length, and is stored as a safetensors file."""

import json
import math
import os
import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import CORES

BLOCK = 4_000_037
HEADER_BYTES = 256


class Dtype(NamedTuple):
    stored: str  # NumPy's code, of an integer if NumPy lacks the type
    safetensors: str
    torch: str
    popularity: int


DTYPES = {
    "f64": Dtype("f8", "F64", "float64", 6),
    "f32": Dtype("f4", "F32", "float32", 8),
    "f16": Dtype("f2", "F16", "float16", 3),
    "bf16": Dtype("u2", "BF16", "bfloat16", 4),
    "f8e4m3": Dtype("u1", "F8_E4M3", "float8_e4m3fn", 1),
    "f8e5m2": Dtype("u1", "F8_E5M2", "float8_e5m2", 1),
    "i64": Dtype("i8", "I64", "int64", 2),
    "i32": Dtype("i4", "I32", "int32", 2),
    "i16": Dtype("i2", "I16", "int16", 2),
    "int8": Dtype("i1", "I8", "int8", 1),
    "u64": Dtype("u8", "U64", "uint64", 1),
    "u32": Dtype("u4", "U32", "uint32", 1),
    "u16": Dtype("u2", "U16", "uint16", 1),
    "uint8": Dtype("u1", "U8", "uint8", 2),
    "bool": Dtype("?", "BOOL", "bool", 1),
}


def is_float(dtype: str) -> bool:
    return "float" in DTYPES[dtype].torch


def item_size(dtype: str) -> int:
    return int(np.dtype(DTYPES[dtype].stored).itemsize)


@cache
def byte_values(dtype: str) -> Any:
    """What each pattern of an 8-bit float stands for."""
    if dtype == "f8e5m2":
        return (np.arange(256, dtype="u2") << 8).view("f2").astype("f4")
    values = (np.arange(128, dtype="u2") << 7).view("f2").astype("f4") * 256
    values[127] = np.nan
    return np.concatenate([values, -values])


def _as_floats(values: Any, dtype: str) -> Any:
    if dtype == "bf16":
        return (values.astype("f4").view("u4") >> 16).astype("u2")
    if item_size(dtype) > 1:
        return np.clip(values, -6e4, 6e4).astype("f2") if dtype == "f16" else values.astype(DTYPES[dtype].stored)
    finite = byte_values(dtype)[: 124 if dtype == "f8e5m2" else 127]
    patterns = np.searchsorted(finite, np.abs(values), "right") - 1 + 128 * (values < 0)
    return np.where(np.isnan(values), 127, patterns).astype("u1")


def _values(dtype: str, data: str, seed: int) -> Any:
    random = np.random.default_rng(seed)
    normal = random.standard_normal(BLOCK)
    if dtype == "bool":
        return normal > (2 if data == "skewed" else 0)
    if is_float(dtype):
        normal[random.random(BLOCK) < (0.01 if data == "holed" else 0)] = np.nan
        return _as_floats(np.exp(4 * normal) if data == "skewed" else normal, dtype)
    limits = np.iinfo(DTYPES[dtype].stored)
    if data == "skewed":
        return np.minimum(np.exp(3 * normal), limits.max // 2).astype(limits.dtype)
    return random.integers(limits.min, limits.max, BLOCK, limits.dtype)


@lru_cache(8)
def block(dtype: str, data: str) -> Any:
    """Of normal, skewed, holed, wide, weights, mask, group:COUNT, keys:LENGTH, or near:DATA (a tenth differs)."""
    kind, _, parameter = data.partition(":")
    random = np.random.default_rng(3)
    if kind == "near":
        return np.where(random.random(BLOCK) < 0.1, _values(dtype, parameter, 2), block(dtype, parameter))
    if kind == "weights":
        return _as_floats(random.random(BLOCK) + 0.01, dtype)
    if kind == "wide":
        return _as_floats(np.exp(-random.uniform(0, 400, BLOCK)), dtype)
    if kind == "mask":
        return random.random(BLOCK) < 0.5
    if kind == "group":
        return random.integers(int(parameter), size=BLOCK, dtype="i4")
    if kind == "keys":
        return np.cumsum(random.random(BLOCK) < 1 / int(parameter), dtype="i4")
    return _values(dtype, data, 1)


@dataclass(frozen=True)
class Array:
    dtype: str
    data: str  # as `block` takes it
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * item_size(self.dtype)


def safetensors_header(arrays: dict[str, Array], least: int = HEADER_BYTES) -> bytes:
    entries, start = {}, 0
    for name, array in arrays.items():
        offsets = [start, start := start + array.size]
        entries[name] = {"dtype": DTYPES[array.dtype].safetensors, "shape": array.shape, "data_offsets": offsets}
    text = json.dumps(entries).encode()
    text = text.ljust(max(least, (len(text) + 71) // 64 * 64) - 8)
    return struct.pack("<Q", len(text)) + text


class Files:
    """A file for each role. It is cut or extended, so that jobs on the same data share the writing."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.held: dict[str, Array] = {}

    def write(self, role: str, array: Array) -> Path:
        path, data = self.directory / f"{role}.safetensors", block(array.dtype, array.data).tobytes()
        old = self.held.pop(role, None)
        kept = old.size // len(data) if old and (old.dtype, old.data) == (array.dtype, array.data) else 0
        path.touch()
        with path.open("r+b", buffering=0) as file, ThreadPoolExecutor(CORES) as pool:
            file.write(safetensors_header({role: array}))
            file.truncate(HEADER_BYTES + array.size)
            starts = range(kept * len(data), array.size, len(data))
            list(pool.map(lambda at: os.pwrite(file.fileno(), data[: array.size - at], HEADER_BYTES + at), starts))
        self.held[role] = array
        return path


def mapped(path: Path, array: Array) -> Any:
    return np.asarray(np.memmap(path, DTYPES[array.dtype].stored, "r", HEADER_BYTES, array.shape))
