"""Walks every dtype, set of accumulators and layout through a splitred binary, and compares all digits with an oracle.

SPLITRED_DEVICE chooses the device. On the emulator, each kernel that is built must be launched.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random

import chosen
import layouts
from formats import DTYPES, RESULT_TYPES, Dtype, Number

EVERY_OP = "sum,asum,sumsq,norm,mean,rms,var,std,min,max,range,absmin,absmax,argmin,argmax,count,nans,infs,nonzero"
OP_SETS = [
    "sum",
    "mean,count,nans",
    "sumsq,norm,rms",
    "var,std,sum",
    "dot",
    "min,max,argmin,argmax",
    "mean,std,min,argmax,count",
    EVERY_OP,
    EVERY_OP + ",dot",
]
REGISTRY = Path(__file__).resolve().parents[2] / "kernels" / "registry.h"
OF_THE_SCAN = {"mask", "redo"}  # scan.bats launches these
TESTED_APART = [REGISTRY.parent / unit / f"{unit}.cu" for unit in ("inflate", "lz", "decode", "order")]
TESTED_APART += [
    REGISTRY.parent / f"{unit}.cu"
    for unit in ("load/chores", "load/full_states", "keys/group_sums", "keys/streak_sums")
]


@dataclass
class Command:
    ops: str
    arrays: list[layouts.Array]
    flags: list[str]
    pairing: str = ""
    out_dtype: str | None = None
    skip_nan: bool = False
    missing: Number = None
    ddof: int = 0

    def arguments(self) -> list[str]:
        words = [self.ops, "--no-name", "--select", "x", *self.flags]
        words += ["--with", f":{self.pairing}"] * bool(self.pairing) + ["--gather", ":index"] * (
            self.pairing == "gather"
        )
        words += ["--out-dtype", self.out_dtype] if self.out_dtype else []
        words += ["--skip-nan"] * self.skip_nan + [f"--missing={self.missing!r}"] * (self.missing is not None)
        words += ["--ddof", str(self.ddof)] * bool(self.ddof)
        return words + [str(array.path) for array in self.arrays]

    def expected(self) -> Iterator[tuple[str, str]]:
        """Each line, and where it comes from."""
        ops = self.ops.split(",")
        for array in self.arrays:
            whole = [not (array.dtype.precision or (op == "dot" and array.y_dtype.precision)) for op in ops]
            for number, cell in enumerate(array.cells(self.pairing, self.skip_nan, self.missing)):
                fields = [cell.text(op, integers, self.out_dtype, self.ddof) for op, integers in zip(ops, whole)]
                key = [str(array.keys[number])] if array.keys else []
                yield "\t".join(key + fields), f"{array.path.name}, cell {number}"


def is_tuned(dtype: Dtype) -> bool:
    return (
        re.search(rf"\bSR_{dtype.tensor_code.replace('_', '')}, (?!SR_TUNED_FLEXIBLE)", REGISTRY.read_text())
        is not None
    )


def vary(rng: Random, command: Command) -> Command:
    """Changes what is asked, and how the work is cut."""
    if rng.random() < 0.4:
        command.arrays = [rng.choice(command.arrays)]
    command.out_dtype = rng.choice([None, None, *RESULT_TYPES])
    command.skip_nan = rng.random() < 0.4
    if command.skip_nan and rng.random() < 0.4:
        command.missing = rng.choice([0, *(x for x in command.arrays[0].x[:9] if abs(x) < float("inf"))])
    if "std" in command.ops:
        command.ddof = rng.choice([0, 0, 1, 3])
    command.flags = command.flags + rng.choice([[], ["--chunk", "4K"], ["--chunk", "20000"]])
    runs = rng.choice([1, 2, 3, 7] if "--chunk" in command.flags else [1, 2, 7, 9, 65, 140])
    command.flags += ["--runs", str(runs), "-j", str(rng.randint(1, 4))] + ["--repeat", "2"] * (rng.random() < 0.2)
    return command


def commands(seed: int, dtype: Dtype, layout: str, rounds: int, folder: Path) -> Iterator[Command]:
    """A dtype with kernels of its own gets every set of ops; the others share those of their class, and get a few."""
    rng, tuned = Random(f"{seed} {dtype.name} {layout}"), is_tuned(dtype)
    arrays = layouts.arrays(rng, layout, dtype, dtype.name in ("f32", "f64"), folder)
    pairings = ["same", "gather"] + ["vector"] * (layout in layouts.AXES)

    def command(ops: str) -> Command:
        return Command(ops, arrays, layouts.flags(layout), rng.choice(pairings) if "dot" in ops else "")

    for ops in OP_SETS[:-2] if tuned and layout in ("rows", "columns", "offsets") else []:
        yield command(ops)
    yield command(OP_SETS[-1])
    if not tuned and layout in ("rows", "columns"):
        yield command(EVERY_OP)
    if layout == "offsets":
        yield command(EVERY_OP.replace("argmin,argmax,", ""))
    if tuned:
        yield Command("sum", arrays, layouts.flags(layout), out_dtype="f32")
    for _ in range(rounds):
        some = ",".join(rng.sample(EVERY_OP.split(","), rng.randint(1, 3)))
        for ops in [*OP_SETS[:-1], some] if dtype.name in ("f32", "f64") else [rng.choice([*OP_SETS, some])]:
            yield vary(rng, command(ops))


def all_commands(options: argparse.Namespace, folder: Path) -> Iterator[tuple[list[str], list[tuple[str, str]]]]:
    for name, layout in product(options.dtype or DTYPES, layouts.LAYOUTS * (options.rounds > 0)):
        for command in commands(options.seed, DTYPES[name], layout, options.rounds, folder):
            yield command.arguments(), list(command.expected())
    for number in range(options.chosen):
        yield chosen.command(f"{options.seed} {number}", folder / f"chosen-{number}")


def fault_in(words: list[str], expected: list[tuple[str, str]]) -> str | None:
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, check=False)
    lines = done.stdout.splitlines()
    # The missing value is one of x's, which y's dtype may not hold.
    notices = [line for line in done.stderr.splitlines() if not ("--with" in words and "cannot hold" in line)]
    explains_nan = "nan" in done.stdout and len(notices) == 1 and "--skip-nan" in notices[0]
    if done.returncode or (notices and not explains_nan):
        return f"status {done.returncode}: {done.stderr}"
    for line, (wanted, where) in zip(lines, expected):
        if line != wanted:
            return f"{where}\n  wanted {wanted}\n  got    {line}"
    return None if len(lines) == len(expected) else f"{len(lines)} lines, not {len(expected)}"


def never_launched(log: Path) -> set[str]:
    events = [line.split() for line in log.read_text().splitlines()]
    built, launched = ({words[1] for words in events if words[0] == event} for event in ("built", "launched"))
    apart = {name for unit in TESTED_APART for name in re.findall(r"SR_KERNEL\((\w+)", unit.read_text())}
    return built - launched - apart - OF_THE_SCAN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=1, help="of varied options for each input; 0 for none")
    parser.add_argument("--chosen", type=int, default=80, help="jobs that compare, choose or weight")
    parser.add_argument("--dtype", action="append", choices=DTYPES, help="check only these")
    parser.add_argument("--isa", action="append", help="run each command with this SPLITRED_ISA")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="splitred-dispatch-"))
    log = folder / "kernels.log"
    started: list[tuple[list[str], Future[str | None]]] = []
    cells = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for arguments, expected in all_commands(options, folder):
            cells += len(expected)
            for isa in options.isa or [""]:
                settings = [f"SPLITRED_ISA={isa}", f"EMULATOR_LOG={log}", f"EMULATOR_SEED={len(started)}"]
                words = ["env", *settings, options.program, *arguments]
                started.append((words, pool.submit(fault_in, words, expected)))
    faults = [f"{shlex.join(words)}\n  {fault}" for words, future in started if (fault := future.result())]
    if log.exists() and options.rounds and not options.dtype:
        faults += [f"{kernel} was never launched" for kernel in sorted(never_launched(log))]
    print(*faults[:10], sep="\n", end="\n" * bool(faults))
    print(f"{len(started)} commands, {cells} cells, {len(faults)} faults")
    if not faults:
        shutil.rmtree(folder)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
