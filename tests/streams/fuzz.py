"""Holds a splitred binary against a codec's own library, on random input that is whole or damaged.

It is meant for the GPU's decoders, on the emulator or a card. The host's have libFuzzer targets.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import deflate_cases
import lz_cases
import numpy as np

CASES = {
    "deflate": [deflate_cases.stream_case, deflate_cases.stream_case, deflate_cases.archive_case],
    "zstd": [lz_cases.stream_case, lz_cases.stream_case, lz_cases.zstd_chunks_case],
    "blosc": [lz_cases.blosc_chunks_case],
}


def row_sums(data: bytes) -> list[bytes]:
    return [b"%d" % x for x in np.frombuffer(data, "u4").reshape(-1, 16).sum(1, "u8")]


def store(path: Path, packed: bytes | dict[str, bytes]) -> None:
    if isinstance(packed, bytes):
        path.write_bytes(packed)
        return
    path.mkdir()
    for name, data in packed.items():
        (path / name).write_bytes(data)


def attempt(options: argparse.Namespace, number: int, folder: Path) -> tuple[str | None, int, int]:
    """A fault or None; and of sound input, its bytes and those that the GPU decoded."""
    rng = Random(f"{options.seed} {number}")
    case = rng.choice(CASES[options.codec])(rng, options.size)
    path, profile = folder / str(number), folder / f"{number}.json"
    piped = rng.random() < 0.3 and isinstance(case.packed, bytes)
    store(path, case.packed)
    words = [*options.program, "sum", "-" if piped else str(path), *case.flags, "--axis", "1", "--no-name", "-q"]
    words += ["-j", str(rng.randint(1, 4)), f"--profile={profile}"] + ["--memory", "8M"] * (rng.random() < 0.2)
    done = subprocess.run(
        words,
        input=path.read_bytes() if piped else b"",
        capture_output=True,
        timeout=300,
        check=False,
        env=os.environ | {"EMULATOR_SEED": str(number)},
    )
    for data in case.verdicts:
        if done.returncode == (2 if data is None else 0) and (not data or done.stdout.split() == row_sums(data)):
            return (None, len(data), json.loads(profile.read_text())["decoded_on_gpu"]) if data else (None, 0, 0)
    return f"{path}: {' '.join(words)}\n  status {done.returncode}: {done.stderr.decode()[:2000]}", 0, 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="+", help="perhaps after a checker, such as compute-sanitizer")
    parser.add_argument("--codec", choices=CASES, default="deflate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--size", type=int, default=200_000, help="the most bytes of a stream, decoded")
    parser.add_argument("--share", type=float, default=0, help="the least that the GPU must decode of all bytes")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="splitred-streams-"))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results, sizes, decoded = zip(*pool.map(lambda number: attempt(options, number, folder), range(options.count)))
    faults, share = [fault for fault in results if fault], sum(decoded) / max(1, sum(sizes))
    print(*faults[:10], f"{options.count} streams, {len(faults)} faults, {share:.0%} decoded on the GPU", sep="\n")
    if not faults:
        shutil.rmtree(folder)
    return bool(faults) or share < options.share


if __name__ == "__main__":
    sys.exit(main())
