"""The command benchmark's inputs. Each repeats one block of normal values, so exact results are cheap at any size."""

import mmap
import os
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import CORES

MIB = 1 << 20
BGZF_PAYLOAD = 0xFF00
BGZF_HEADER = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
NUMPY_TYPES = {"f32": "<f4", "f64": "<f8"}


@cache
def block(dtype: str) -> Any:
    code = np.dtype(NUMPY_TYPES[dtype])
    return np.random.default_rng(1).standard_normal(MIB // code.itemsize).astype(code)


def exact(op: str, values: Any, times: int = 1) -> float:
    """The sum, mean or var of `values` repeated, rounded once."""
    scale = 2**200  # makes a whole number of any double above 2^-148
    scaled = [int(value * scale) for value in values.tolist()]
    mean = Fraction(sum(scaled), scale * len(scaled))
    if op == "var":
        return float(Fraction(sum(value**2 for value in scaled), scale**2 * len(scaled)) - mean**2)
    return float(mean if op == "mean" else mean * len(scaled) * times)


def exact_sum(values: Any) -> Fraction:
    """Of up to 2^29 f32 values: the significands of one exponent add up exactly in a double."""
    significands, exponents = np.frexp(values)
    sums = np.bincount(exponents + 150, significands).tolist()
    return sum((Fraction(total) * Fraction(2) ** (place - 150) for place, total in enumerate(sums)), Fraction())


def exact_of_file(op: str, dtype: str, size: int) -> float:
    """`size` is under a block, or whole blocks."""
    return exact(op, block(dtype)[: size // block(dtype).itemsize], max(1, size // MIB))


def warm(path: Path) -> None:
    """Or the first command would pay for the first mapping of new pages."""
    for each in path.rglob("*") if path.is_dir() else [path]:
        if each.is_file():
            np.memmap(each, "u1", "r")[:: mmap.PAGESIZE].max()


def _deflate(data: bytes, end: int = zlib.Z_FINISH) -> bytes:
    stream = zlib.compressobj(wbits=-15)
    return stream.compress(data) + stream.flush(end)


def _trailer(data: bytes) -> bytes:
    return struct.pack("<II", zlib.crc32(data), len(data) % 2**32)


def _bgzf_member(data: bytes) -> bytes:
    body = _deflate(data) + _trailer(data)
    return BGZF_HEADER + struct.pack("<H", len(BGZF_HEADER) + 2 + len(body) - 1) + body


class Files:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.dtype, self.size = "", 0

    def raw(self, dtype: str, size: int) -> Path:
        """There is one raw file. It is cut or extended, so that rows of the same dtype share the writing."""
        path, data = self.directory / "raw.bin", block(dtype).tobytes()
        start = self.size // MIB * MIB if dtype == self.dtype else 0
        self.size = 0
        path.touch()
        with path.open("r+b") as file, ThreadPoolExecutor(CORES) as pool:
            file.truncate(size)
            list(pool.map(lambda at: os.pwrite(file.fileno(), data[: size - at], at), range(start, size, MIB)))
        self.dtype, self.size = dtype, size
        return path

    def gzip(self, size: int) -> Path:
        """One member. A full flush makes a piece of deflate stream that can be repeated."""
        path, data = self.directory / "single.gz", block("f32").tobytes()
        body = _deflate(data, zlib.Z_FULL_FLUSH) * (size // MIB) + _deflate(b"")
        path.write_bytes(GZIP_HEADER + body + _trailer(data * (size // MIB)))
        return path

    def bgzf(self, size: int) -> Path:
        path, data = self.directory / "blocks.gz", block("f32").tobytes()
        members = b"".join(_bgzf_member(data[at : at + BGZF_PAYLOAD]) for at in range(0, MIB, BGZF_PAYLOAD))
        path.write_bytes(members * (size // MIB) + _bgzf_member(b""))
        return path

    def text(self, lines: int) -> tuple[Path, float]:
        """Numbers with six decimals, and their sum."""
        path, words = self.directory / "lines.txt", [f"{value:.6f}\n" for value in block("f64")[:100_000]]
        path.write_text("".join(words) * (lines // len(words)))
        return path, exact("sum", np.array([float(word) for word in words]), lines // len(words))

    def batch(self, arrays: int, length: int) -> tuple[Path, float]:
        """An .npz of short arrays, and the sum of the first."""
        path, values = self.directory / "batch.npz", block("f32")
        np.savez(path, *(values[at : at + length] for at in range(arrays)))
        return path, exact("sum", values[:length])
