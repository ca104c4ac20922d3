"""Random deflate streams, whole and damaged, in every framing. zlib is the judge."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib
from random import Random

import numpy as np
from contents import RAW, ROW_BYTES, Case, content, damage

WINDOW_BITS = {"gzip": 31, "zlib": 15}
STRATEGIES = [zlib.Z_DEFAULT_STRATEGY] * 5 + [zlib.Z_FIXED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE]


def deflate(rng: Random, data: bytes, window_bits: int) -> bytes:
    z = zlib.compressobj(
        rng.choice([0, 1, 1, 6, 6]), zlib.DEFLATED, window_bits, rng.choice([1, 3, 4, 5, 8]), rng.choice(STRATEGIES)
    )
    step = rng.choice([len(data) + 1] * 3 + [777, 20000])
    flushes = [zlib.Z_SYNC_FLUSH, zlib.Z_FULL_FLUSH, zlib.Z_PARTIAL_FLUSH]
    parts = [z.compress(data[at : at + step]) + z.flush(rng.choice(flushes)) for at in range(0, len(data) - step, step)]
    return b"".join(parts) + z.compress(data[len(parts) * step :]) + z.flush()


def members(rng: Random, data: bytes, framing: str) -> bytes:
    cuts = [0, *sorted(rng.randint(0, len(data)) for _ in range(rng.choice([0, 0, 2, 30]))), len(data)]
    zeros = rng.choice([0, 0, 5]) if framing == "gzip" else 0
    return b"".join(deflate(rng, data[a:b], WINDOW_BITS[framing]) + bytes(zeros) for a, b in zip(cuts, cuts[1:]))


def reaching_back(rng: Random, data: bytes) -> bytes:
    """The second member copies from the first, and has the checksum of those bytes."""
    z = zlib.compressobj(6, wbits=-15, zdict=data[-32768:] or b"0")
    again = data[-19200:] + data
    trailer = struct.pack("<II", zlib.crc32(again), len(again))
    return deflate(rng, data, 31) + b"\x1f\x8b\x08\0\0\0\0\0\0\3" + z.compress(again) + z.flush() + trailer


def judge(packed: bytes, framing: str) -> bytes | None:
    data = b""
    while packed:
        z = zlib.decompressobj(WINDOW_BITS[framing])
        try:
            data += z.decompress(packed)
        except zlib.error:
            return None
        if not z.eof:
            return None
        packed = z.unused_data.lstrip(b"\0") if framing == "gzip" else z.unused_data
    return data if len(data) % ROW_BYTES == 0 else None


def stream_case(rng: Random, most: int) -> Case:
    framing, data, chance = rng.choice(["gzip", "gzip", "zlib"]), content(rng, most), rng.random()
    packed = reaching_back(rng, data) if framing == "gzip" and chance < 0.05 else members(rng, data, framing)
    if chance > 0.65:
        packed = damage(rng, packed, 0, len(packed)) if chance < 0.92 else packed[: rng.randrange(1, len(packed))]
    return Case(packed, {judge(packed, framing)}, ["--compression", framing, *RAW])


def archive_case(rng: Random, most: int) -> Case:
    """Some members are stored, and some are not wanted."""
    count, buffer, wanted, last = rng.choice([1, 3, 20]), io.BytesIO(), b"", (0, 0, b"")
    with zipfile.ZipFile(buffer, "w") as archive:
        for i in range(count):
            data, saved, is_last = content(rng, 2 * most // count), io.BytesIO(), i == count - 1
            np.save(saved, np.frombuffer(data, "u4").reshape(-1, 16))
            name = f"{'x' if is_last or rng.random() < 0.8 else 'y'}{i}.npy"
            method = zipfile.ZIP_DEFLATED if is_last or rng.random() < 0.8 else zipfile.ZIP_STORED
            archive.writestr(name, saved.getvalue(), method, rng.choice([1, 6]))
            wanted += data if name[0] == "x" else b""
            last = buffer.tell() - archive.getinfo(name).compress_size, buffer.tell(), saved.getvalue()
    packed, flags = buffer.getvalue(), ["--select", "x*"]
    if rng.random() < 0.7:
        return Case(packed, {wanted}, flags)
    packed, z = damage(rng, packed, last[0], last[1]), zlib.decompressobj(-15)
    try:
        is_sound = z.decompress(packed[last[0] : last[1]]) == last[2] and z.eof and not z.unused_data
    except zlib.error:
        is_sound = False
    return Case(packed, {wanted if is_sound else None}, flags)
