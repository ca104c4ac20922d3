"""Builds states with a right checksum from any fields, possible or not."""

from __future__ import annotations

import zlib
from collections.abc import Sequence


def count(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + count(n // 128)


def text(words: str) -> bytes:
    return count(len(words)) + words.encode()


def exact(mantissa: int, exponent: int = 0) -> bytes:
    size = (abs(mantissa).bit_length() + 7) // 8
    signed = count(2 * exponent if exponent >= 0 else -2 * exponent - 1)
    return count(4 + 2 * size + (mantissa < 0)) + signed + abs(mantissa).to_bytes(size, "little")


def forge(
    path: str,
    ops: str,
    cells: bytes,
    dtype: str = "f64",
    shape: Sequence[int] = (2,),
    reduced: int = 1,
    keys: bytes = b"\0",
    shards: Sequence[int] = (0, 0),
    version: int = 1,
) -> None:
    options = b"\0" + b"\0\0\0" * (version == 2)
    job = b"\x89SRD\r\n\x1a\n" + version.to_bytes(4, "little") + text(ops) + options + b"".join(map(count, shards))
    paired = any(op in ops for op in ("dot", "diff", "dist"))
    head = b"\1" + text("x") + text(dtype) + text(dtype if paired else "") + b"\4"
    body = job + head + b"".join(map(count, [len(shape), *shape, reduced])) + keys + cells + b"\0"
    with open(path, "wb") as file:
        file.write(body + zlib.crc32(body).to_bytes(4, "little"))
