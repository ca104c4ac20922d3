"""Random zstd streams, and Zarr arrays of zstd and blosc, whole and damaged. libzstd and libblosc are the judges."""

from __future__ import annotations

import ctypes
import json
import struct
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p
from functools import cache
from random import Random

import numpy as np
from contents import RAW, ROW_BYTES, Case, content, damage

LEVEL, WINDOW_LOG, STATES_SIZE, HAS_CHECKSUM, MOST_WINDOW_LOG = 100, 101, 200, 201, 100  # libzstd's parameters
FLUSH, END = 1, 2
MAGIC = b"\x28\xb5\x2f\xfd"
SPARE = 1 << 20  # for what damage adds


@cache
def libzstd() -> ctypes.CDLL:
    library = ctypes.CDLL("libzstd.so.1")
    library.ZSTD_createCCtx.restype = library.ZSTD_createDCtx.restype = c_void_p
    for call in library.ZSTD_compressStream2, library.ZSTD_decompressStream, library.ZSTD_decompress:
        call.restype = ctypes.c_ssize_t
    return library


def buffer_of(array: np.ndarray) -> ctypes.Array:
    """As libzstd's are: the address, the size and the position."""
    return (c_size_t * 3)(array.ctypes.data, array.size, 0)


def frame(rng: Random, data: bytes) -> bytes:
    """Flushes make small blocks, which use the tables of earlier ones."""
    z, x, room = libzstd(), np.frombuffer(data, "u1"), np.empty(2 * len(data) + 1000, "u1")
    context, output = c_void_p(z.ZSTD_createCCtx()), buffer_of(room)
    z.ZSTD_CCtx_setParameter(context, LEVEL, rng.choice([-5, 1, 3, 3, 9, 17]))
    z.ZSTD_CCtx_setParameter(context, WINDOW_LOG, rng.choice([0, 0, 10, 12, 15]))
    z.ZSTD_CCtx_setParameter(context, STATES_SIZE, rng.random() < 0.5)
    z.ZSTD_CCtx_setParameter(context, HAS_CHECKSUM, rng.random() < 0.4)
    z.ZSTD_CCtx_setPledgedSrcSize(context, c_size_t(len(data)))
    step = rng.choice([len(data) + 1] * 2 + [777, 20000])
    for at in range(0, max(1, len(data)), step):
        order = END if at + step >= len(data) else FLUSH
        assert z.ZSTD_compressStream2(context, byref(output), byref(buffer_of(x[at : at + step])), order) == 0
    z.ZSTD_freeCCtx(context)
    return room[: output[2]].tobytes()


def block(kind: int, body: bytes, size: int | None = None, is_last: bool = False) -> bytes:
    return ((len(body) if size is None else size) << 3 | kind << 1 | is_last).to_bytes(3, "little") + body


def made_up_frame(rng: Random) -> bytes:
    """What libzstd seldom writes: empty blocks, repeated literals, and tables of one symbol that repeat distances."""
    blocks = [block(0, rng.randbytes(300))]
    for _ in range(rng.randrange(60)):
        count, literals, offset, match = (
            rng.randint(1, 7),
            rng.randrange(3),
            rng.choice([0, 1, 1, 6]),
            rng.randrange(32),
        )
        bits = (1 << count * offset | rng.getrandbits(count * offset)).to_bytes(count * offset // 8 + 1, "little")
        head = rng.choice([bytes([20 << 3]) + rng.randbytes(20), bytes([20 << 3 | 1, 7])])
        coded = block(2, head + bytes([count, 0x54, literals, offset, match]) + bits)
        again = coded + block(2, head + bytes([count, 0xFC]) + bits)
        blocks.append(
            rng.choice([coded, again, block(0, b""), block(1, b"\3", rng.randrange(900)), block(2, head + b"\0")])
        )
    start = MAGIC + b"\0\x10" + b"".join(blocks)
    data = max(judge(start + block(0, b"", is_last=True), 0), key=bool) or b""
    return start + block(0, bytes(-len(data) % ROW_BYTES), is_last=True)


def skippable(rng: Random) -> bytes:
    body = rng.randbytes(rng.choice([0, 9, 200_000]))
    return struct.pack("<II", 0x184D2A50 + rng.randrange(16), len(body)) + body


def judge(packed: bytes, size: int) -> set[bytes | None]:
    """In one call, and step by step. On some damage the two differ."""
    z, room, x = libzstd(), np.empty(size + SPARE, "u1"), np.frombuffer(packed, "u1")
    made = z.ZSTD_decompress(c_void_p(room.ctypes.data), c_size_t(room.size), packed, c_size_t(x.size))
    at_once = room[:made].tobytes() if made >= 0 else None
    context, output, at, left = c_void_p(z.ZSTD_createDCtx()), buffer_of(room), 0, 0
    z.ZSTD_DCtx_setParameter(context, MOST_WINDOW_LOG, 27)
    while at < x.size and left >= 0:
        piece = buffer_of(x[at : at + 100])
        left = z.ZSTD_decompressStream(context, byref(output), byref(piece))
        at += piece[2]
    z.ZSTD_freeDCtx(context)
    return {at_once, None if left else room[: output[2]].tobytes()}


def spoil(rng: Random, packed: bytes) -> bytes:
    """Headers and tables are few of the bytes, so the start of a piece is often chosen."""
    if rng.random() < 0.15:
        return packed[: rng.randrange(1, len(packed))]
    return damage(rng, packed, 0, min(len(packed), rng.choice([20, 200, len(packed), len(packed)])))


def stream_case(rng: Random, most: int) -> Case:
    data = content(rng, most)
    cuts = [0, *sorted(rng.randint(0, len(data)) for _ in range(rng.choice([0, 0, 2, 30]))), len(data)]
    pieces = [frame(rng, data[a:b]) for a, b in zip(cuts, cuts[1:])]
    for extra in rng.choices([skippable, made_up_frame], k=rng.choice([0, 1, 3])):
        pieces.insert(rng.randint(0, len(pieces)), extra(rng))
    if rng.random() < 0.5:
        spoilt = rng.randrange(len(pieces))
        pieces[spoilt] = spoil(rng, pieces[spoilt])
    packed = b"".join(pieces)
    verdicts = {each if each is None or len(each) % ROW_BYTES == 0 else None for each in judge(packed, len(data))}
    return Case(packed, verdicts, ["--compression", "zstd", *RAW])


def chunks_case(
    rng: Random, most: int, codec: str, encode: Callable[[bytes], bytes], decode: Callable[[bytes, int], set]
) -> Case:
    """In the build with small blocks, a device takes chunks of up to 30,000 bytes."""
    count, rows = rng.randint(1, 9), rng.randint(3, max(400, most // 500))
    size, data = rows * ROW_BYTES, b""
    while len(data) < count * size:
        data += content(rng, count * size)
    plain = [data[i * size : (i + 1) * size] for i in range(count)]
    chunks, spoilt = list(map(encode, plain)), rng.randrange(count)
    if rng.random() < 0.5:
        chunks[spoilt] = spoil(rng, chunks[spoilt])
    verdicts = {
        b"".join([*plain[:spoilt], each, *plain[spoilt + 1 :]]) if each and len(each) == size else None
        for each in decode(chunks[spoilt], size)
    }
    layout = {"zarr_format": 2, "shape": [count * rows, 16], "chunks": [rows, 16], "dtype": "<u4", "order": "C"}
    header = json.dumps(layout | {"compressor": {"id": codec}, "fill_value": None, "filters": None})
    return Case({".zarray": header.encode()} | {f"{i}.0": chunk for i, chunk in enumerate(chunks)}, verdicts, [])


def zstd_chunks_case(rng: Random, most: int) -> Case:
    return chunks_case(rng, most, "zstd", lambda data: frame(rng, data), judge)


def blosc_chunks_case(rng: Random, most: int) -> Case:
    library = ctypes.CDLL("libblosc.so.1")

    def encode(data: bytes) -> bytes:
        room = ctypes.create_string_buffer(len(data) + 16)
        level, shuffle, item = rng.choice([1, 5, 9]), rng.randrange(3), c_size_t(rng.choice([1, 2, 3, 4, 4, 8, 20]))
        codec, block_size = (
            rng.choice([b"lz4", b"lz4", b"lz4hc", b"zstd", b"zstd", b"blosclz"]),
            rng.choice([0, 256, 3000]),
        )
        sizes = c_size_t(len(data)), c_size_t(len(room)), c_size_t(block_size)
        made = library.blosc_compress_ctx(level, shuffle, item, sizes[0], data, room, sizes[1], codec, sizes[2], 1)
        return room.raw[:made]

    def decode(chunk: bytes, size: int) -> set[bytes | None]:
        """The library trusts the size in the header."""
        if len(chunk) < 16 or struct.unpack_from("<I", chunk, 12)[0] > len(chunk):
            return {None}
        room = ctypes.create_string_buffer(size)
        return {room.raw if library.blosc_decompress_ctx(chunk, room, c_size_t(size), 1) == size else None}

    return chunks_case(rng, most, "blosc", encode, decode)
