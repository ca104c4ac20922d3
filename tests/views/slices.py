"""Random slices of every kind of array, element by element against NumPy: slices.py PROGRAM SEED COUNT."""

import gzip
import itertools
import json
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

Arguments = list[str]


def plain(x: np.ndarray) -> Arguments:
    np.save("x.npy", x)
    return ["x.npy"]


def fortran(x: np.ndarray) -> Arguments:
    return plain(np.asfortranarray(x.astype(">f4")))


def field(x: np.ndarray) -> Arguments:
    records = np.zeros(x.shape, [("pad", "u1"), ("x", "f4")])
    records["x"] = x
    return [plain(records)[0] + ":x"]


def stream(x: np.ndarray) -> Arguments:
    Path("x.gz").write_bytes(gzip.compress(x.tobytes(), 1))
    return ["x.gz", "--from", "raw", "--dtype", "f32", "--shape", ",".join(map(str, [-1, *x.shape[1:]]))]


def fortran_stream(x: np.ndarray) -> Arguments:
    shape = ",".join(map(str, [*x.shape[:-1], -1]))
    return [*stream(x.T)[:-1], shape, "--order", "F"]


def blocks(x: np.ndarray, name: str = "x.gguf") -> Arguments:
    """Q8_0 with scales of 1."""
    header = b"GGUF" + struct.pack(f"<IQQQcI{x.ndim}QIQ", 3, 1, 0, 1, b"x", x.ndim, *x.shape[::-1], 8, 0)
    data = b"".join(b"\0\x3c" + row.tobytes() for row in x.astype("i1").reshape(-1, 32))
    Path(name).write_bytes(header + bytes(-len(header) % 32) + data)
    return [name]


def chunks(x: np.ndarray, name: str = "x.zarr") -> Arguments:
    size = [2] * (x.ndim - 1) + [24]
    folder = Path(name)
    folder.mkdir(exist_ok=True)
    fixed = {"zarr_format": 2, "dtype": "<f4", "order": "C", "compressor": None, "filters": None, "fill_value": None}
    (folder / ".zarray").write_text(json.dumps({**fixed, "shape": x.shape, "chunks": size}))
    padded = np.pad(x, [(0, -n % s) for n, s in zip(x.shape, size, strict=True)])
    for at in itertools.product(*(range(n // s) for n, s in zip(padded.shape, size, strict=True))):
        part = padded[tuple(slice(i * s, i * s + s) for i, s in zip(at, size, strict=True))]
        (folder / ".".join(map(str, at))).write_bytes(part.tobytes())
    return [name]


def joined(x: np.ndarray) -> Arguments:
    parts = np.split(x, [1, 1, len(x) // 2 + 1])
    for i, part in enumerate(parts):
        np.save(f"{i}.npy", np.asfortranarray(part) if i == 2 else part)
    return ["--concat", *(f"{i}.npy" for i in range(len(parts)))]


def stacked_blocks(x: np.ndarray) -> Arguments:
    return ["--stack", *(blocks(part, f"{i}.gguf")[0] for i, part in enumerate(x))]


def stacked_chunks(x: np.ndarray) -> Arguments:
    return ["--stack", *(chunks(part, f"{i}.zarr")[0] for i, part in enumerate(x))]


KINDS: list[Callable[[np.ndarray], Arguments]] = [
    *(plain, fortran, field, stream, fortran_stream),
    *(blocks, chunks, joined, stacked_blocks, stacked_chunks),
]


def entry(rng: np.random.Generator, length: int) -> tuple[str, int | slice]:
    if rng.random() < 0.2:
        index = int(rng.integers(-length, length))
        return str(index), index
    start = int(rng.integers(-length - 1, length // 2 + 1)) if rng.random() < 0.5 else None
    stop = int(rng.integers(length // 2, length + 2)) if rng.random() < 0.4 else None
    step = int(rng.integers(1, 5)) if rng.random() < 0.4 else None
    return ":".join("" if n is None else str(n) for n in (start, stop, step)), slice(start, stop, step)


def run(program: str, *arguments: str) -> bytes:
    return subprocess.run([program, *arguments], stdout=subprocess.PIPE, check=True).stdout


def check(program: str, rng: np.random.Generator, kind: Callable[[np.ndarray], Arguments]) -> None:
    shape = [*map(int, rng.integers(1, 6, rng.integers(1, 4))), 32 * int(rng.integers(1, 3))]
    x = rng.integers(-128, 128, shape).astype("f4")
    entries = [entry(rng, length) for length in shape[: rng.integers(1, len(shape) + 1)]]
    want = x[tuple(index for _, index in entries)]
    job = ["sum", *kind(x), "--slice", ",".join(text for text, _ in entries), "--axis", "[]"]
    if want.ndim and want.size and rng.random() < 0.3 and "stream" not in kind.__name__:
        for shard in range(2):
            run(program, *job, "--shard", f"{shard}/2", "--partial", "-o", "%r.state")
        job = ["merge", "0.state", "1.state"]
    assert run(program, *job, "--to", "raw") == want.astype("f8").tobytes(), (kind.__name__, shape, job)


if __name__ == "__main__":
    generator = np.random.default_rng(int(sys.argv[2]))
    for number in range(int(sys.argv[3])):
        check(sys.argv[1], generator, KINDS[number % len(KINDS)])
