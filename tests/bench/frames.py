"""zstd inputs, written through libzstd as the zstd program writes them."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_size_t, c_void_p
from functools import cache
from pathlib import Path

import numpy as np
from harness import CORES, Skipped

LEVEL, WINDOW_LOG, LONG_MATCHES, HAS_CHECKSUM, WORKERS = 100, 101, 160, 201, 400  # libzstd's parameters
GO_ON, END = 0, 2
CHECKSUM_FLAG, FLAGS_AT, CHECKSUM_BYTES = 4, 4, 4
# The program writes the same frame on any number of threads.
OPTIONS: dict[str, dict[int, int]] = {
    "-3": {},
    "-1": {LEVEL: 1},
    "-19": {LEVEL: 19},
    "--long": {LONG_MATCHES: 1, WINDOW_LOG: 27},
    "--single-thread": {WORKERS: 0},
}


@cache
def _libzstd() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libzstd.so.1")
    except OSError as error:
        raise Skipped("no libzstd") from error
    library.ZSTD_createCCtx.restype = c_void_p
    library.ZSTD_compressStream2.restype = ctypes.c_ssize_t
    return library


def write(path: Path, data: bytes, times: int, option: str = "-3", head: bytes = b"") -> None:
    """One frame with a checksum, of the head and then the data that many times over."""
    library, room = _libzstd(), np.empty(1 << 24, "u1")
    context = c_void_p(library.ZSTD_createCCtx())
    for parameter, value in ({LEVEL: 3, HAS_CHECKSUM: 1, WORKERS: CORES} | OPTIONS[option]).items():
        library.ZSTD_CCtx_setParameter(context, parameter, value)
    library.ZSTD_CCtx_setPledgedSrcSize(context, c_size_t(len(head) + times * len(data)))
    with path.open("wb") as file:
        for part, order in [(head, GO_ON), *[(data, GO_ON)] * (times - 1), (data, END)]:
            source, left = (c_size_t * 3)(np.frombuffer(part, "u1").ctypes.data, len(part), 0), 1
            while source[2] < len(part) or (order == END and left):
                target = (c_size_t * 3)(room.ctypes.data, len(room), 0)
                if (left := library.ZSTD_compressStream2(context, byref(target), byref(source), order)) < 0:
                    raise RuntimeError("libzstd cannot write the frame")
                file.write(room.data[: target[2]])
    library.ZSTD_freeCCtx(context)


def compressed(data: bytes, level: int) -> bytes:
    room = np.empty(2 * len(data) + 1024, "u1")
    size = _libzstd().ZSTD_compress(c_void_p(room.ctypes.data), c_size_t(len(room)), data, c_size_t(len(data)), level)
    return room[:size].tobytes()


@contextmanager
def without_checksum(path: Path) -> Iterator[None]:
    """Makes the frame in that file one with no checksum, for a while."""
    with path.open("r+b", buffering=0) as file:
        number, end = file.fileno(), path.stat().st_size - CHECKSUM_BYTES
        flags, checksum = os.pread(number, 1, FLAGS_AT), os.pread(number, CHECKSUM_BYTES, end)
        os.pwrite(number, bytes([flags[0] ^ CHECKSUM_FLAG]), FLAGS_AT)
        file.truncate(end)
        try:
            yield
        finally:
            os.pwrite(number, flags, FLAGS_AT)
            os.pwrite(number, checksum, end)
