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


def field(tag: int, content: bytes) -> bytes:
    return count(tag) + count(len(content)) + content


def seal(path: str, state: bytes) -> None:
    with open(path, "wb") as file:
        file.write(state + zlib.crc32(state).to_bytes(4, "little"))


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
    seal(path, job + head + b"".join(map(count, [len(shape), *shape, reduced])) + keys + cells + b"\0")


def forge3(path: str, ops: str = "sum", options: int = 0, dtype: str = "f64", **more: bytes) -> None:
    """The sum 3 of two elements, in version 3. `more` goes at the end of the job, the accumulators, the array or its
    cell, or in the body before the array."""

    def end(where: str) -> bytes:
        return more.get(where, b"")

    job = field(1, text(ops)) + field(3, count(options)) + field(5, field(33, b"") + end("accumulators")) + end("job")
    array = field(1, text("x")) + field(5, text(dtype)) + field(13, b"\1\2\1") + end("array")
    body = end("body") + field(5, array) + b"\0" + exact(3) + end("cell")
    seal(path, b"\x89SRD\r\n\x1a\n\3\0\0\0" + field(1, job) + body + b"\0")
