"""Runs random whole commands, and compares all digits with the oracle: any container, storage order, cut and output.

It is meant for the build with small blocks, whose every window, spool and batch these small arrays cross.
"""

from __future__ import annotations

import argparse
import gzip
import io
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import cells
import layouts
import numpy as np
from formats import DTYPES, Dtype
from oracle import Cell
from parquet_writer import GZIP, Writer

OPS = "sum asum sumsq norm mean rms var std min max absmax argmin argmax count nans nonzero".split()
NUMPY_DTYPES = "f64 f64 f32 f32 f16 int8 uint8 i16 i32 u32 i64 bool".split()


@dataclass
class Job:
    rng: Random
    folder: Path
    dtype: Dtype
    ops: list[str]
    cut: str
    flags: list[str] = field(default_factory=list)
    feed: str = ""  # the start of a pipeline
    known_length: bool = True

    def save(self, name: str, data: bytes) -> str:
        (self.folder / name).write_bytes(data)
        return name


def npy_bytes(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def compressed(job: Job, name: str, data: bytes) -> str:
    step = job.rng.choice([300, 5000])
    ending, packed = job.rng.choice(
        [
            ("", data),
            ("", data),
            (".gz", gzip.compress(data, job.rng.choice([0, 1, 6]))),
            (".gz", b"".join(gzip.compress(data[i : i + step]) for i in range(0, len(data) + 1, step))),
            (".zz", zlib.compress(data)),
        ]
    )
    return job.save(name + ending, packed)


def perhaps_piped(job: Job, name: str) -> list[str]:
    if name.endswith(".zz") or job.rng.random() < 0.7:
        return [name]
    job.feed = f"cat {name} | "
    return ["-"]


def reordered(job: Job, x: np.ndarray) -> np.ndarray:
    x = x.astype(x.dtype.newbyteorder(">" if job.rng.choice("<<>") == ">" else "<"))
    return np.asfortranarray(x) if job.rng.random() < 0.5 else x


def as_npy(job: Job, x: np.ndarray) -> list[str]:
    return perhaps_piped(job, compressed(job, "x.npy", npy_bytes(reordered(job, x))))


def as_npz(job: Job, x: np.ndarray) -> list[str]:
    buffer = io.BytesIO()
    save: Callable[..., None] = job.rng.choice([np.savez, np.savez_compressed])
    save(buffer, before=np.arange(500), x=reordered(job, x), after=np.arange(9))
    return [*perhaps_piped(job, job.save("x.npz", buffer.getvalue())), "--select", "x"]


def as_field(job: Job, x: np.ndarray) -> list[str]:
    records = np.zeros(x.shape, [("pad", "u1", (3,)), ("x", x.dtype)])
    records["x"] = x
    return [compressed(job, "x.npy", npy_bytes(reordered(job, records))) + ":x"]


def as_parts(job: Job, x: np.ndarray) -> list[str]:
    parts = np.array_split(x, job.rng.randint(2, 5))
    return [
        "--concat",
        *(compressed(job, f"x{i}.npy", npy_bytes(reordered(job, part))) for i, part in enumerate(parts)),
    ]


def shape_flags(job: Job, x: np.ndarray) -> list[str]:
    job.known_length = job.rng.random() < 0.5
    return [
        "--dtype",
        job.dtype.name,
        "--shape",
        ",".join(map(str, [len(x) if job.known_length else -1, *x.shape[1:]])),
    ]


def as_raw(job: Job, x: np.ndarray) -> list[str]:
    offset = job.rng.choice([0, 3, 1200])
    name = compressed(job, "x.bin", bytes(offset) + x.tobytes())
    told = ["--compression", "none"] * name.endswith(".bin")
    return [*perhaps_piped(job, name), *told, "--from", "raw", "--offset", str(offset), *shape_flags(job, x)]


def as_text(job: Job, x: np.ndarray) -> list[str]:
    rows = x.astype(int if x.dtype == bool else x.dtype).reshape(len(x), -1).tolist()
    text = "".join(",".join(map(repr, row)) + "\n" for row in rows).encode(job.rng.choice(["utf-8", "utf-16"]))
    return [
        *perhaps_piped(job, compressed(job, "x.txt", text)),
        "--from",
        "text",
        "--separator",
        ",",
        *shape_flags(job, x),
    ]


def as_column(job: Job, x: np.ndarray) -> list[str]:
    if x.ndim > 1:
        return as_npy(job, x)
    values = x.astype(int if x.dtype == bool else x.dtype).tolist()
    text = "name,a,x,b\n" + "".join(f'"row\n{i}",1,{value!r},2\n' for i, value in enumerate(values))
    return [compressed(job, "x.csv", text.encode()), "--select", "x", "--dtype", job.dtype.name]


def as_parquet(job: Job, x: np.ndarray) -> list[str]:
    """A file or a folder."""
    if x.ndim > 2:
        return as_npy(job, x)
    rng, parts = job.rng, np.array_split(x, job.rng.choice([1, 1, 3]))
    (job.folder / "table").mkdir()
    for i, part in enumerate(parts):
        sizes, flags = rng.choices([7, 100, 5000], k=2), rng.choices([False, True], k=2)
        writer = Writer(sizes[0], sizes[1], flags[0], GZIP * flags[1], rng.randint(1, 2), rng.choice(["true", "none"]))
        name = job.save(f"table/{i}.parquet", writer.file({"before": np.arange(len(part)), "x": part}))
    return [*(perhaps_piped(job, name) if len(parts) == 1 else ["table"]), "--select", "x"]


CONTAINERS = [as_npy, as_npy, as_npz, as_field, as_parts, as_raw, as_text, as_column, as_parquet, as_parquet]


def plan_cells(job: Job) -> layouts.Plan:
    rng = job.rng
    if job.cut == "axis":
        rank = rng.randint(1, 4)
        shape = tuple(rng.randint(1, round(rng.choice([300, 20000]) ** (1 / rank))) for _ in range(rank))
        axes = sorted(rng.sample(range(rank), rng.randint(1, max(1, rank - 1))))
        job.flags += ["--axis", ",".join(map(str, axes))]
        return layouts.along_axes(shape, axes)
    lengths = [1, *rng.choices(rng.choice([layouts.SHORT, layouts.MIXED]), k=rng.choice([5, 60, 200]))]
    if job.cut == "every":
        every = rng.choice([1, 3, 40])
        job.flags += ["--every", str(every)]
        return layouts.ragged(rng, "offsets", [every] * len(lengths) + [1], rng.choice([1, 3]), DTYPES["i32"])
    plan = layouts.ragged(rng, job.cut, lengths, rng.choice([1, 1, 3]), DTYPES["i32"])
    assert plan.operand
    job.flags += [f"--{job.cut}", compressed(job, "cuts.npy", npy_bytes(plan.operand[1]))]
    return plan


def command_of(job: Job, program: str, inputs: list[str]) -> str:
    rng = job.rng
    settings = ["-q", "-j", str(rng.randint(1, 4)), "--no-name"]
    reduce = job.feed + shlex.join([program, ",".join(job.ops), *inputs, *job.flags, *settings])
    if job.cut not in ("axis", "group") or rng.random() < 0.6:
        return reduce
    shards = rng.randint(2, 3) if job.known_length and not job.feed and "--concat" not in inputs else 0
    states = [f"{reduce} --partial --shard {i}/{shards}" for i in range(shards)] or [f"{reduce} --partial"]
    return f"{{ {' && '.join(states)}; }} | {shlex.join([program, 'merge', *settings])}"


def fault_in(program: str, seed: str, folder: Path) -> str | None:
    rng = Random(seed)
    folder.mkdir()
    dtype, ops = DTYPES[rng.choice(NUMPY_DTYPES)], rng.choice([["sum"], rng.sample(OPS, rng.randint(1, 4))])
    job = Job(rng, folder, dtype, ops, rng.choice(["axis"] * 4 + ["every", "offsets", "keys", "group"]))
    plan = plan_cells(job)
    x, wanted = np.zeros(math.prod(plan.shape), object), []
    for number, (places, indices) in enumerate(zip(plan.places, plan.indices)):
        x[places] = values = cells.values(rng, dtype, len(places))
        cell = Cell(values, [], indices, False, None)
        wanted.append(
            [str(key) for key in plan.keys[number : number + 1]]
            + [cell.text(op, not dtype.precision, None, 0) for op in ops]
        )
    array = x.astype(bool if dtype.name == "bool" else dtype.storage).reshape(plan.shape)
    command = command_of(job, program, rng.choice(CONTAINERS)(job, array))
    binary = len(ops) == 1 and dtype.precision and not plan.keys and rng.random() < 0.5
    command += " -o out.npy" if binary else ""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], cwd=folder, capture_output=True, text=True, timeout=600, check=False
    )
    got = [line.split("\t") for line in done.stdout.splitlines()]
    if binary and not done.returncode:
        got = [[repr(value).removesuffix(".0")] for value in np.load(folder / "out.npy").ravel().tolist()]
    if done.returncode == 0 and got == wanted:
        shutil.rmtree(folder)
        return None
    wrong = next((f"cell {i}: wanted {a}, got {b}" for i, (a, b) in enumerate(zip(wanted, got)) if a != b), "")
    return (
        f"cd {folder}; {command}\n  status {done.returncode}; {len(got)} of {len(wanted)} cells; {wrong}{done.stderr}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=300)
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="splitred-jobs-"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(
            lambda i: fault_in(options.program, f"{options.seed} {i}", folder / str(i)), range(options.count)
        )
        faults = [fault for fault in results if fault]
    print(*faults[:10], f"{options.count} jobs, {len(faults)} faults", sep="\n")
    if not faults:
        folder.rmdir()
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
