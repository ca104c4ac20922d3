"""Deflate streams of every build, for inflate.bats. Each NAME.gz is written with NAME.want: its rows' dot products."""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

ROW = 1000
HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\3"
random = np.random.default_rng(1)


def mixed(size: int) -> bytes:
    """Stretches in which markers die out, never do, or overflow a share's room; noise; and false block starts."""
    part = size // 6
    rounded = np.round(random.standard_normal(part // 4), 1).astype("<f4").tobytes()
    far = np.resize(random.integers(256, size=32400, dtype="u1"), part)
    far[random.integers(part, size=part // 20)] ^= 1
    periods = b"".join(random.bytes(period) * 40 for period in range(1, 70))
    nested = np.resize(np.frombuffer(pack(rounded[:50000], memory=2), "u1"), part).tobytes()
    normal = random.standard_normal(part // 2, "f4").tobytes()
    return (periods + normal + rounded + bytes(part) + far.tobytes() + nested + random.bytes(part))[:size]


def pack(data: bytes, level: int = 1, memory: int = 8, strategy: int = 0, flush: int = 0, bits: int = 31) -> bytes:
    stream = zlib.compressobj(level, zlib.DEFLATED, bits, memory, strategy)
    steps = (stream.compress(data[at : at + 5003]) + stream.flush(flush) for at in range(0, len(data), 5003))
    return b"".join(steps) + stream.flush()


def wrap(blocks: bytes, data: bytes) -> bytes:
    return HEADER + blocks + struct.pack("<II", zlib.crc32(data), len(data))


def put(name: str, packed: bytes, data: bytes) -> None:
    weights = np.random.default_rng(2).integers(1, 60000, ROW, "u2")
    np.save("weights.npy", weights)
    Path(name).write_bytes(packed)
    (np.frombuffer(data, "u1").reshape(-1, ROW) @ weights.astype("u8")).tofile(Path(name).with_suffix(".want"))


def bits(fields: Iterable[tuple[int, int]]) -> bytes:
    """Pairs of a value and its width."""
    flat = [value >> place & 1 for value, width in fields for place in range(width)]
    return np.packbits(np.array(flat, "u1"), bitorder="little").tobytes()


def code(lengths: list[int], symbol: int) -> tuple[int, int]:
    """Its canonical Huffman code, as a field."""
    own = lengths[symbol]
    before = [length for other, length in enumerate(lengths) if length and (length, other) < (own, symbol)]
    return int(f"{sum(1 << own - length for length in before):0{own}b}"[::-1], 2), own


def dynamic(literals: list[int], distances: list[int]) -> list[tuple[int, int]]:
    """The header of a last block, with each code length spelled in four bits."""
    counts = [(5, 3), (len(literals) - 257, 5), (len(distances) - 1, 5), (15, 4)]
    return counts + [(0, 9)] + [(4, 3)] * 16 + [code([4] * 16, length) for length in literals + distances]
