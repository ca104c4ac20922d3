"""Times jobs that are drawn from a seed, as whole commands on one CPU thread, beside NumPy on the mapped files."""

import argparse
import filecmp
import re
import statistics
import sys
import timeit
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import drawn_jobs
import harness
import numpy as np
import processes
from drawn_inputs import Array, Files, item_size, mapped
from drawn_jobs import Job
from drawn_peers import NumPy, evaluate, weight_dtype
from files import MIB
from harness import CORES, Mismatch, Record, Words, at_least, attempt
from processes import Command

BUDGET = 0.3


class Inputs:
    """A job's files, and the arguments that name them."""

    def __init__(self, files: Files, job: Job) -> None:
        arrays = {"x": Array(job.dtype, job.data, job.shape)}
        if job.is_paired:
            arrays["y"] = Array(job.dtype, f"near:{job.data}", job.shape)
        if job.choice == "weights":
            arrays["weights"] = Array(weight_dtype(job), "weights", job.shape)
        if job.choice == "where":
            arrays["where"] = Array("bool", "mask", job.shape)
        if job.cut in ("keys", "group"):
            arrays[job.cut] = Array("i32", f"{job.cut}:{job.cut_size}", job.shape[:1])
        self.job, self.arrays = job, arrays
        self.paths = {role: files.write(role, array) for role, array in arrays.items()}
        self.size = sum(array.size for array in arrays.values())
        if job.cut == "offsets":
            self.paths["offsets"] = files.directory / "offsets.npy"
            ends = np.cumsum(np.random.default_rng(1).geometric(1 / job.cut_size, 2 * job.shape[0] // job.cut_size))
            np.save(self.paths["offsets"], np.concatenate([[0], ends[ends < job.shape[0]], job.shape[:1]]))

    def words(self) -> Words:
        job = self.job
        words: list[str | Path] = [",".join(job.ops), self.paths["x"], "--to=npz", "--no-name"]
        words += [f"--{'with' if role == 'y' else role}={path}" for role, path in self.paths.items() if role != "x"]
        flags = {
            f"--every={job.cut_size}": job.cut == "every",
            f"--axis={','.join(map(str, job.axes))}": not job.cut,
            "--skip-nan": job.data == "holed",
            "--abs": job.choice == "abs",
            f"--rtol={job.rtol}": job.rtol > 0,
        }
        chosen = [flag for flag, is_given in flags.items() if is_given]
        return [*words, *chosen, "--out-dtype=f64" if item_size(job.dtype) == 8 else "--out-dtype=f32"]

    def in_numpy(self) -> dict[str, Any]:
        return {
            role: mapped(path, self.arrays[role]) if role in self.arrays else np.load(path)
            for role, path in self.paths.items()
        }


def our_seconds(words: Words, output: Path, timeout: float) -> float:
    words = [*words, "--device=cpu", "-j1", "-o"]
    first = processes.once(Command([[*words, output]]), timeout)[0]
    if first > 10 * BUDGET:
        return first
    return float(processes.race({"": Command([[*words, "/dev/null"]])}, BUDGET, timeout)[""]["seconds"])


def numpy_seconds(inputs: Inputs) -> float:
    timer = timeit.Timer(lambda: evaluate(NumPy(), inputs.job, inputs.in_numpy()))
    seconds = [timer.timeit(1)]
    while sum(seconds) < BUDGET:
        seconds.append(timer.timeit(1))
    return statistics.median(seconds)


def measure(options: argparse.Namespace, files: Files, job: Job) -> Record:
    inputs, ours = Inputs(files, job), []
    output, reference = files.directory / "output", files.directory / "reference"
    flags = ["--device=cpu", f"-j{max(2, CORES)}", "--chunk=7M"]
    harness.run([options.program[0], *inputs.words(), *flags, "-o", reference], options.timeout)
    for program in options.program:
        ours.append(our_seconds([program, *inputs.words()], output, options.timeout))
        filecmp.clear_cache()
        if not filecmp.cmp(output, reference, shallow=False):
            raise Mismatch("the bytes are not those of the CPU on all threads")
    peers = {"NumPy": numpy_seconds(inputs)} if options.with_peers else {}
    checks = [at_least("speed", seconds / ours[0], job.targets["best"]) for seconds in peers.values()]
    return {"bytes": inputs.size, "ours": ours, "seconds": ours[0], "peers": peers, "checks": checks}


def columns(record: Record) -> list[str]:
    """Name, GB/s, ratios and verdict."""
    if "checks" not in record:
        return [record["name"], "", "", "FAILED"]
    times = [*(("splitred", each) for each in record["ours"]), *record["peers"].items()]
    rates = ", ".join(f"{name} {record['bytes'] / seconds / 1e9:.4g}" for name, seconds in times)
    return [record["name"], rates, harness.show_checks(record["checks"]), harness.verdict(record["checks"])]


def parse_options() -> argparse.Namespace:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", action="append", help="a splitred binary; repeat it to compare builds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100, help="of drawn jobs")
    parser.add_argument("--size", type=int, default=128, metavar="MIB", help="of x")
    parser.add_argument("--no-peers", dest="with_peers", action="store_false", help="time only splitred")
    options = parser.parse_args()
    options.program = options.program or [str(harness.BUILD / "splitred")]
    return options


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    size, records = options.size * MIB, []
    drawn = sorted(drawn_jobs.drawn(options.seed, options.count, size), key=lambda job: (job.dtype, job.data))
    versions = {"CPU": harness.processor(), "NumPy": np.__version__}
    results = {"versions": versions, "seed": options.seed, "bytes": size}
    print(f"{harness.listing(versions)}; seed {options.seed}; GB/s of all operands", flush=True)
    with harness.scratch(24 * size) as directory:
        files = Files(Path(directory))
        for job in (job for job in [*drawn, *drawn_jobs.fixed(size)] if re.search(options.k, job.name)):
            records.append({"name": job.name} | (attempt(job.name, partial(measure, options, files, job)) or {}))
            print(f"{job.name:60}", "  ".join(filter(None, columns(records[-1])[1:])), flush=True)
            harness.save(options.json, results | {"rows": records})
    return int(any("checks" not in record for record in records))


if __name__ == "__main__":
    sys.exit(main())
