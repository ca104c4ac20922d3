"""Sorts each benchmark's rows into kinds of work, and gives each row's speed against its fastest peer."""

import re
from collections.abc import Iterable

from harness import Record

ONE_OP, SEVERAL_OPS = r"\w+", r"\w+,\S+"
DRAWN = {
    "one op, plain f32 or f64": rf"drawn {ONE_OP} f(32|64) \S+ axes [\d,]+( skewed)?$",
    "one op, a strided view": rf"drawn {ONE_OP} .* (transposed|cropped|strided|stepped)$",
    "one op, any other job": rf"drawn {ONE_OP} ",
    "several ops": rf"drawn {SEVERAL_OPS} ",
}
# A row is of the first kind whose pattern matches the start of its name. Other rows are not summed up.
KINDS = {
    "whole": {
        "arrays": r"drawn \w+\.(npy|f32|bf16)",
        "tables": r"drawn \w+\.(csv|parquet|arrows)",
        "grids": r"drawn \w+\.(nc|zarr)",
        "models": "drawn ",
    },
    "two-threads": {
        "compressed streams": "fixed rounded",
        "CSV": "fixed table.csv",
        "Parquet": r"fixed \w+\.parquet",
        "NetCDF-4 and Zarr": r"fixed \w+\.(nc|zarr)",
        "safetensors": "fixed ",
    },
    "inflate": {
        "with the GPU, against 16 threads": "default ",
        "16 threads": "cpu -j16 ",
        "2 threads": "cpu -j2 ",
        "1 thread": "cpu -j1 ",
    },
    "zstd": {
        "with the GPU": "zstd default ",
        "the same with no checksum": "zstd unchecked ",
        "on the CPU": "zstd cpu ",
    },
    "kernels": {
        "sums along axes": "sum (rows|columns|middle)",
        "other ops along rows": r"\w+ rows |more: matrix",
        "sums of a whole array": "(more: )?sum ",
        "other ops of a whole array": r"(more: )?\w+ f(32|64)$",
        "five ops at once": "five ops",
        "segments by offsets": "offsets ",
        "streaks of equal keys": "keys |rle ",
        "sums by unsorted keys": "group ",
        "sparse matrix times vector": "csr ",
        "percentiles and histograms": "order ",
    },
    "library": {
        "whole sums of 256 MiB or more": "large ",
        "one op, 4 KiB to 64 MiB": "small ",
        **DRAWN,
        "cells of 3 or 4 elements": "short ",
        "columns of bf16 and f16": "columns ",
        "moments by channel": "channel ",
        "pairs": "pair ",
        "sums by group": "group ",
        "higher moments, against our var": "moments ",
        "the same on the host": "host moments ",
        "1,000 elements on the host": "host ",
    },
    "drawn": DRAWN
    | {"sums by group": "group ", "pairs and weights": "pair |chosen ", "sums over 577 binades": "wide "},
    "commands": {
        "sum, AVX-512": "thread sum .* avx512",
        "sum, AVX2": "thread sum .* avx2",
        "mean and std, AVX-512": "thread mean,std .* avx512",
        "mean and std, AVX2": "thread mean,std .* avx2",
        "text": "(order )?text ",
        "percentiles and histograms": "order ",
    },
    "workloads": {"describe": "describe ", "decimals, against f64": "decimals, "},
    "columnar": {"the mean of embeddings": "embeddings", "an Arrow stream in a pipe": "piped"},
    "checkpoints": {"diff on the card": "diff --all", "average": "average"},
    "calendars": {"climatology": "ymonmean", "field mean": "fldmean", "CSV by month": "CSV "},
}


def speed(row: Record) -> float | None:
    """The fastest peer's time over ours, if both were measured."""
    if "peers" in row:
        ours, peers = row["seconds"], list(row["peers"].values())
    else:
        times = {name: each["seconds"] for name, each in row.get("times", {}).items()}
        times |= {name: 1 / rate for name, rate in row.get("rates", {}).items() if rate}
        ours, peers = times.pop("splitred", None), list(times.values())
    return min(peers) / ours if ours and peers else None


def speeds(benchmark: str, rows: Iterable[Record]) -> dict[str, dict[str, float]]:
    """By kind, and then by row."""
    patterns = KINDS[benchmark]
    found: dict[str, dict[str, float]] = {kind: {} for kind in patterns}
    for row in rows:
        kind = next((kind for kind, pattern in patterns.items() if re.match(pattern, row["name"])), None)
        if kind and (ratio := speed(row)):
            found[kind][row["name"].removeprefix("more: ").removeprefix("drawn ").removeprefix("fixed ")] = ratio
    return {kind: each for kind, each in found.items() if each}
