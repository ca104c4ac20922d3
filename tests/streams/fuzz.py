"""Holds a splitred binary against zlib on random deflate streams, whole and damaged, in every framing.

It is meant for the GPU's decoder, on the emulator or a card. The host's has a libFuzzer target.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import numpy as np

ROW_BYTES = 64
WINDOW_BITS = {"gzip": 31, "zlib": 15}
STRATEGIES = [zlib.Z_DEFAULT_STRATEGY] * 5 + [zlib.Z_FIXED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE]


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


def damage(rng: Random, packed: bytes, first: int, end: int) -> bytes:
    at, size = rng.randrange(first, end), rng.choice([1, 1, 4, 300])
    changes = [bytes([packed[at] ^ 1 << rng.randrange(8)]), rng.randbytes(size), bytes(size), b"\xff" * size]
    change = rng.choice(changes)[: end - at]
    return packed[:at] + change + packed[at + len(change) :]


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


def stream_case(rng: Random, most: int) -> tuple[bytes, bytes | None, list[str]]:
    framing, data, chance = rng.choice(["gzip", "gzip", "zlib"]), content(rng, most), rng.random()
    packed = reaching_back(rng, data) if framing == "gzip" and chance < 0.05 else members(rng, data, framing)
    if chance > 0.65:
        packed = damage(rng, packed, 0, len(packed)) if chance < 0.92 else packed[: rng.randrange(1, len(packed))]
    return (
        packed,
        judge(packed, framing),
        ["--compression", framing, "--from", "raw", "--dtype", "u32", "--shape", "-1,16"],
    )


def archive_case(rng: Random, most: int) -> tuple[bytes, bytes | None, list[str]]:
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
        return packed, wanted, flags
    packed, z = damage(rng, packed, last[0], last[1]), zlib.decompressobj(-15)
    try:
        is_sound = z.decompress(packed[last[0] : last[1]]) == last[2] and z.eof and not z.unused_data
    except zlib.error:
        is_sound = False
    return packed, wanted if is_sound else None, flags


def attempt(options: argparse.Namespace, number: int, folder: Path) -> tuple[str | None, int, int]:
    """A fault or None; and of sound input, its bytes and those that the GPU inflated."""
    rng = Random(f"{options.seed} {number}")
    packed, data, flags = rng.choice([stream_case, stream_case, archive_case])(rng, options.size)
    path, profile, piped = folder / str(number), folder / f"{number}.json", rng.random() < 0.3
    path.write_bytes(packed)
    words = [*options.program, "sum", "-" if piped else str(path), *flags, "--axis", "1", "--no-name", "-q"]
    words += ["-j", str(rng.randint(1, 4)), f"--profile={profile}"] + ["--memory", "8M"] * (rng.random() < 0.2)
    done = subprocess.run(
        words,
        input=packed * piped,
        capture_output=True,
        timeout=300,
        check=False,
        env=os.environ | {"EMULATOR_SEED": str(number)},
    )
    sums = np.frombuffer(data or b"", "u4").reshape(-1, 16).sum(1, "u8")
    if done.returncode != (2 if data is None else 0) or (data and done.stdout.split() != [b"%d" % x for x in sums]):
        return f"{path}: {' '.join(words)}\n  status {done.returncode}: {done.stderr.decode()[:2000]}", 0, 0
    path.unlink()
    return (None, len(data), json.loads(profile.read_text())["inflated_on_gpu"]) if data else (None, 0, 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="+", help="perhaps after a checker, such as compute-sanitizer")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--size", type=int, default=200_000, help="the most bytes of a stream, decoded")
    parser.add_argument("--share", type=float, default=0, help="the least that the GPU must inflate of all bytes")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="splitred-streams-"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results, sizes, inflated = zip(*pool.map(lambda number: attempt(options, number, folder), range(options.count)))
    faults, share = [fault for fault in results if fault], sum(inflated) / max(1, sum(sizes))
    print(*faults[:10], f"{options.count} streams, {len(faults)} faults, {share:.0%} inflated on the GPU", sep="\n")
    if not faults:
        shutil.rmtree(folder)
    return bool(faults) or share < options.share


if __name__ == "__main__":
    sys.exit(main())
