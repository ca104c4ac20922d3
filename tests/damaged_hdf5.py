"""Runs splitred on copies of an HDF5 file with one bit flipped: chosen bits, or with SEED and COUNT random ones."""

from __future__ import annotations

import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np


def run_flipped(whole: bytes, place: int, bits: int, *job: str) -> subprocess.CompletedProcess[bytes]:
    damaged = bytearray(whole)
    damaged[place] ^= bits
    Path("damaged.h5").write_bytes(damaged)
    return subprocess.run(["splitred", *job], check=False, capture_output=True, timeout=60)


def check_damage(path: str) -> None:
    """An index node has a header of 24 bytes. Here a key takes 32, with the chunk's size first, and an address 8."""
    whole = Path(path).read_bytes()
    root, heap = whole.index(b"TREE\1\1"), whole.index(b"GCOL")
    (leaf,) = struct.unpack_from("<Q", whole, root + 24 + 32)
    key, names = leaf + 24 + 40, whole.index(b"HEAP")
    floats = [match.start() + 4 for match in re.finditer(b"\x11\x20\x1f\0\4\0\0\0", whole)]
    pointer = whole.index(struct.pack("<IQ", 1, heap))
    cases = {
        "a longer chunk": (key + 1, 16),
        "a shorter chunk": (key, 8),
        "a chunk's start": (key + 8, 4),
        "a chunk's address": (key + 32, 4),
        "a level": (root + 5, 1),
        "the size of plain items": (floats[0], 8),
        "the size of compressed items": (floats[1], 8),
        "the size of an object in the heap": (heap + 25, 1),
        "the length of a list in the heap": (pointer + 3, 64),
        "the size of an attribute's type": (whole.index(b"DIMENSION_LIST") - 3, 1),
        "the length of an attribute's text": (whole.index(b"CLASS") + 8 + 4, 64),
        "the free list of names": (names + 17, 64),
    }
    last_node = whole.rindex(b"TREE\1\0")
    whole_cases = {
        "a chunk's address, which becomes that of one in another node": (key + 40 * 11 + 33, 1),
        "the size of a packed chunk": (whole.rindex(b"TREE\1\0", 0, last_node) + 24, 16),
    }
    for case, (place, bits) in {**cases, **whole_cases}.items():
        part = ["--slice", ":9"] if case in cases else []
        done = run_flipped(whole, place, bits, "sum", "damaged.h5", *part, "--select", "[a-d]")
        assert done.returncode == 2 and b"damaged.h5" in done.stderr and b"broke down" not in done.stderr, (case, done)


def check_flips(path: str, seed: int, count: int) -> None:
    """Flips bits near bytes that are not zero, since the rest is mostly unused. A flip may go unnoticed."""
    whole, random = Path(path).read_bytes(), np.random.default_rng(seed)
    used = np.flatnonzero(np.frombuffer(whole, "u1"))
    for _ in range(count):
        place, bits = min(int(random.choice(used) + random.integers(4)), len(whole) - 1), 1 << int(random.integers(8))
        done = run_flipped(whole, place, bits, "diff", "damaged.h5", path)
        assert done.returncode in (0, 1, 2) and b"Sanitizer" not in done.stderr, (place, bits, done)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        check_damage(sys.argv[1])
    else:
        check_flips(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
