"""The inflate benchmark's inputs. Each repeats one compressed piece, so it is quick to make and its sum is known."""

import ctypes
import ctypes.util
import os
import shutil
import struct
import subprocess
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import frames
import numpy as np
from files import GZIP_HEADER, MIB, exact_sum
from harness import CORES, NPY_HEADER_BYTES, Mismatch, Skipped, npy_header

WINDOW = 32768
STRETCH = 4 * MIB
RAPIDGZIP = [sys.executable, "-c", "import rapidgzip, sys; sys.exit(rapidgzip.cli())"]
LAST_BLOCK = b"\3\0"
# Shuffled bytes are no longer floats, so they are added as integers.
DTYPES = {"normal": "f32", "rounded": "f32", "shuffled": "i32", "bf16": "bf16", "zeros": "f32"}


@dataclass
class Input:
    path: Path
    dtype: str
    size: int  # decoded
    expected: float


def content(kind: str, size: int) -> tuple[bytes, Fraction]:
    """The bytes, and their sum."""
    random = np.random.default_rng(1)
    values: Any = random.standard_normal(size // (2 if kind == "bf16" else 4), np.float32)
    if kind == "bf16":
        high = (values * np.float32(0.02)).view("<u4") >> 16
        return high.astype("<u2").tobytes(), exact_sum((high << 16).view("<f4"))
    if kind == "zeros":
        values[random.random(len(values), np.float32) < 0.9] = 0
    elif kind != "normal":
        values = np.round(280 + 10 * values, 2)
    if kind == "shuffled":
        planes = values.view("u1").reshape(-1, 4).T.tobytes()
        return planes, Fraction(int(np.frombuffer(planes, "<i4").sum(dtype="i8")))
    return values.tobytes(), exact_sum(values)


def _deflate_stretch(data: bytes, start: int) -> bytes:
    """It may copy from the stretch before, so that the window never empties."""
    stream = zlib.compressobj(6, wbits=-15, zdict=data[max(0, start - WINDOW) : start])
    return stream.compress(data[start : start + STRETCH]) + stream.flush(zlib.Z_SYNC_FLUSH)


def deflated(data: bytes) -> bytes:
    """Blocks of zlib's level 6, which more blocks may follow."""
    with ThreadPoolExecutor(CORES) as pool:
        return b"".join(pool.map(partial(_deflate_stretch, data), range(0, len(data), STRETCH)))


def _repeated_crc(head: bytes, data: bytes, times: int) -> int:
    combine = ctypes.CDLL(ctypes.util.find_library("z") or "libz.so.1").crc32_combine
    combine.argtypes, combine.restype = [ctypes.c_ulong, ctypes.c_ulong, ctypes.c_long], ctypes.c_ulong
    own, crc = zlib.crc32(data), zlib.crc32(head)
    for _ in range(times):
        crc = combine(crc, own, len(data))
    return crc


def write_parts(path: Path, parts: Sequence[bytes]) -> None:
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    with path.open("wb") as file, ThreadPoolExecutor(CORES) as pool:
        file.truncate(starts.pop())
        if list(pool.map(partial(os.pwrite, file.fileno()), parts, starts)) != list(map(len, parts)):
            raise OSError(f"no room for {path}")


def write_member(path: Path, data: bytes, blocks: bytes, times: int, head: bytes = b"") -> None:
    """One gzip member, of the head and then the data that many times over. `blocks` is the data, deflated."""
    trailer = struct.pack("<II", _repeated_crc(head, data, times), (len(head) + times * len(data)) % 2**32)
    write_parts(path, [GZIP_HEADER, deflated(head), *[blocks] * times, LAST_BLOCK, trailer])


def _total(dtype: str, exact: Fraction) -> float:
    return int(exact) if dtype == "i32" else float(exact)


class Piece:
    """Some of one kind of data."""

    def __init__(self, kind: str, size: int) -> None:
        self.kind, self.dtype = kind, DTYPES[kind]
        self.data, self.sum = content(kind, size)

    @cached_property
    def blocks(self) -> bytes:
        return deflated(self.data)

    def _repeated(self, path: Path, times: int) -> Input:
        return Input(path, self.dtype, times * len(self.data), _total(self.dtype, self.sum * times))

    def frame(self, path: Path, size: int) -> Input:
        """One zstd frame at level 3, whose window is too small to see that the piece repeats."""
        times = max(1, size // len(self.data))
        frames.write(path, self.data, times)
        return self._repeated(path, times)

    def many_frames(self, path: Path, size: int, option: str) -> Input:
        """One for each piece, since a wide window would see that."""
        times = max(1, size // len(self.data))
        frames.write(path, self.data, 1, option)
        write_parts(path, [path.read_bytes()] * times)
        return self._repeated(path, times)

    def stream(self, path: Path, size: int) -> Input:
        """One gzip member, of whole pieces."""
        times = max(1, size // len(self.data))
        write_member(path, self.data, self.blocks, times)
        return self._repeated(path, times)


@cache
def _libdeflate() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libdeflate.so.0")
    except OSError as error:
        raise Skipped("no libdeflate") from error
    library.libdeflate_alloc_compressor.restype = library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    library.libdeflate_gzip_compress.restype = ctypes.c_size_t
    buffers: list[Any] = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t]
    library.libdeflate_gzip_compress.argtypes = buffers
    library.libdeflate_gzip_decompress.argtypes = [*buffers, ctypes.c_void_p]
    library.libdeflate_zlib_decompress.argtypes = [*buffers, ctypes.c_void_p]
    library.libdeflate_free_decompressor.argtypes = [ctypes.c_void_p]
    return library


def has_libdeflate() -> bool:
    try:
        return bool(_libdeflate())
    except Skipped:
        return False


def libdeflate_seconds(packed: Input) -> float:
    """One call, from memory to memory that has been touched."""
    library, data, room = _libdeflate(), packed.path.read_bytes(), np.ones(packed.size, "u1")
    decoder, start = library.libdeflate_alloc_decompressor(), time.perf_counter()
    if library.libdeflate_gzip_decompress(decoder, data, len(data), room.ctypes.data, len(room), None):
        raise Mismatch("libdeflate refuses the stream")
    return time.perf_counter() - start


def inflated(chunk: Any, size: int) -> Any:
    """Of an array of bytes in zlib's wrapper, by libdeflate."""
    library, room = _libdeflate(), np.empty(size, "u1")
    decoder, source = library.libdeflate_alloc_decompressor(), chunk.ctypes.data_as(ctypes.c_char_p)
    status = library.libdeflate_zlib_decompress(decoder, source, len(chunk), room.ctypes.data, size, None)
    library.libdeflate_free_decompressor(decoder)
    if status:
        raise Mismatch("libdeflate refuses the chunk")
    return room


def _with_libdeflate(data: bytes) -> bytes:
    library, room = _libdeflate(), np.empty(2 * len(data), "u1")
    encoder = library.libdeflate_alloc_compressor(6)
    return room[: library.libdeflate_gzip_compress(encoder, data, len(data), room.ctypes.data, len(room))].tobytes()


def _with_program(words: Sequence[str], data: bytes) -> bytes:
    if not shutil.which(words[0]):
        raise Skipped(f"no {words[0]}")
    return subprocess.run(words, input=data, stdout=subprocess.PIPE, check=True).stdout


ENCODERS: dict[str, Callable[[bytes], bytes]] = {
    "zlib -6": partial(zlib.compress, wbits=31),
    "gzip -1": partial(_with_program, ["gzip", "-1"]),
    "gzip -9": partial(_with_program, ["gzip", "-9"]),
    "pigz": partial(_with_program, ["pigz"]),
    "libdeflate": _with_libdeflate,
}


class Encoded:
    """The same data from every encoder. They end their streams, so it is repeated as members."""

    def __init__(self, kind: str, size: int) -> None:
        data, self.sum = content(kind, size)
        self.dtype, self.size = DTYPES[kind], size
        with ThreadPoolExecutor(CORES) as pool:
            self.members = {name: pool.submit(encode, data) for name, encode in ENCODERS.items()}

    def stream(self, encoder: str, path: Path, size: int) -> Input:
        times = max(1, size // self.size)
        write_parts(path, [self.members[encoder].result()] * times)
        return Input(path, self.dtype, times * self.size, _total(self.dtype, self.sum * times))


def archive(path: Path, members: int, member_size: int) -> Input:
    """An .npz, of under 4 GiB, whose members are the same normal values. The sum is that of one."""
    values, exact = content("normal", member_size - NPY_HEADER_BYTES)
    data = npy_header("<f4", [len(values) // 4]) + values
    packed, crc, parts, directory, offset = zlib.compress(data, wbits=-15), zlib.crc32(data), [], b"", 0
    for name in (f"a{number}.npy".encode() for number in range(members)):
        fields = struct.pack("<5H3I2H", 20, 0, zlib.DEFLATED, 0, 33, crc, len(packed), len(data), len(name), 0)
        parts += [b"PK\3\4" + fields + name, packed]
        directory += b"PK\1\2\x14\3" + fields + struct.pack("<3H2I", 0, 0, 0, 0, offset) + name
        offset += len(parts[-2]) + len(packed)
    end = b"PK\5\6" + struct.pack("<4H2IH", 0, 0, members, members, len(directory), offset, 0)
    write_parts(path, [*parts, directory, end])
    return Input(path, "f32", members * len(values), float(exact))
