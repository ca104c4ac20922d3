"""What the random cases share: bytes that exercise a decoder, and damage."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from random import Random

import numpy as np

ROW_BYTES = 64
RAW = ["--from", "raw", "--dtype", "u32", "--shape", "-1,16"]


@dataclass
class Case:
    packed: bytes | dict[str, bytes]  # a file, or those of a folder
    verdicts: set[bytes | None]  # any of which is right: rows of 16 u32, or None for a refusal
    flags: list[str]


def piece(rng: Random, size: int) -> bytes:
    numbers = np.random.default_rng(rng.getrandbits(32))
    kind = rng.randrange(7)
    if kind == 0:
        return numbers.standard_normal(size // 4 + 1, "f4").tobytes()
    if kind == 1:
        return numbers.standard_normal(size // 4 + 1).round(rng.randint(1, 2)).astype("f4").tobytes()
    if kind == 2:  # runs, up to the longest match
        return np.where(numbers.random(size) < rng.choice([0, 0.001, 0.1]), 7, 0).astype("u1").tobytes()
    if kind == 3:  # stored blocks
        return rng.randbytes(size)
    if kind == 4:  # copies of copies, from as far back as zlib looks
        x = np.resize(np.frombuffer(rng.randbytes(rng.choice([3, 300, 32500])), "u1"), size)
        return (x ^ (numbers.random(size) < 0.01)).tobytes()
    if kind == 5:  # codes of every length
        return np.minimum(numbers.geometric(0.45, size), 255).astype("u1").tobytes()
    return zlib.compress(piece(rng, size // 8), 1, 31) * 20  # true headers of blocks and members, inside blocks


def content(rng: Random, most: int) -> bytes:
    size = rng.randint(0, most) // rng.choice([1, 1, 1, 10]) // ROW_BYTES * ROW_BYTES
    data = b""
    while len(data) < size:
        part = rng.randint(1, size)
        data += piece(rng, part)[:part]
    return data[:size]


def damage(rng: Random, packed: bytes, first: int, end: int) -> bytes:
    at, size = rng.randrange(first, end), rng.choice([1, 1, 4, 300])
    changes = [bytes([packed[at] ^ 1 << rng.randrange(8)]), rng.randbytes(size), bytes(size), b"\xff" * size]
    change = rng.choice(changes)[: end - at]
    return packed[:at] + change + packed[at + len(change) :]
