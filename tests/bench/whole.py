"""Times whole commands with default options, fixed and drawn from a seed, each beside the best script for its job."""

import argparse
import contextlib
import filecmp
import math
import multiprocessing
import os
import re
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import harness
import numpy as np
import processes
import whole_inputs
import whole_jobs
import whole_peers
from harness import CORES, GIB, Mismatch, Record, at_least, at_most, attempt, version
from processes import Command
from whole_jobs import Job
from whole_peers import Script, Task

PACKAGES = {"duckdb": "DuckDB", "polars": "Polars", "pyarrow": "PyArrow", "torch": "PyTorch"}
PACKAGES |= {name: name for name in ("tensorstore", "rapidgzip", "h5py")}
LATE_IMPORTS = ("pyarrow.csv", "pyarrow.dataset", "numpy.ma", "pandas", "torch.utils.serialization")
# Each run of a script is a new process, forked from one that has made the imports.
SERVER = multiprocessing.get_context("forkserver")
SERVER.set_forkserver_preload([*PACKAGES, *LATE_IMPORTS])
NUMBER = r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"


def _run_script(script: Script, task: Task) -> tuple[float, float, list[float]]:
    """Seconds, the MiB by which its peak grew, and first results."""
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    results = script(task)
    return time.perf_counter() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024, results


def first_numbers(output: Path, form: str) -> list[float]:
    if form == "npz":
        with np.load(output) as arrays:
            return [float(x.flat[0]) for x in map(arrays.get, arrays.files[:50]) if x.dtype.kind in "fiu"]
    with output.open() as file:
        return [float(word) for word in re.findall(NUMBER, file.readline() + file.readline())]


class Bench:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory = options, directory
        self.gpu = None if options.threads < CORES else harness.card(options.program)

    def _command(self, task: Task, device: str) -> Command:
        words = [self.options.program, *task.job.words(), "-o", self.directory / device]
        words += [f"--device={device}"] * (device != "auto") + [f"-j{task.threads}"] * (task.threads < CORES)
        return Command([["cat", task.path], words] if task.job.is_piped else [[*words, task.path]])

    def _peak(self, task: Task, device: str) -> float:
        words = processes.with_peak(self._command(task, device).stages[-1])
        return int(harness.run(words, self.options.timeout).split()[-1]) / 1024

    def _peer(self, script: Script, task: Task, ours: list[float]) -> Record:
        seconds: list[float] = []
        while not seconds or sum(seconds) < self.options.budget:
            with SERVER.Pool(1) as pool:
                taken, peak, results = pool.apply_async(_run_script, (script, task)).get(self.options.timeout)
            seconds.append(taken)
        if not all(any(math.isclose(theirs, own, rel_tol=2e-3, abs_tol=1e-6) for own in ours) for theirs in results):
            raise Mismatch(f"its results, {results}, are not near {ours}")
        return {"seconds": statistics.median(seconds), "peak": peak}

    def measure(self, job: Job, path: Path) -> Record:
        """A fixed row runs only by default. With fewer threads than cores, or no card, that is on the CPU."""
        task, options = Task(job, path, self.options.scale, self.options.threads), self.options
        *others, default = ["cpu"] if not self.gpu else ["cpu", "gpu", "auto"] if job.is_drawn else ["auto"]
        commands = {device: self._command(task, device) for device in [*others, default]}
        times = {
            name: each["seconds"] for name, each in processes.race(commands, options.budget, options.timeout).items()
        }
        filecmp.clear_cache()
        if not all(filecmp.cmp(self.directory / default, self.directory / other, False) for other in others):
            raise Mismatch("the devices' bytes differ")
        ours = first_numbers(self.directory / default, job.form)
        scripts = whole_peers.scripts(job, bool(self.gpu)) if options.with_peers else {}
        tried = {name: attempt(name, partial(self._peer, script, task, ours)) for name, script in scripts.items()}
        peers, own = {name: each for name, each in tried.items() if each}, times[default]
        best = min(peers.values(), key=lambda each: each["seconds"], default=None)
        checks = [at_least("speed", best["seconds"] / own if best else None, job.target)]
        checks += [at_most("auto", own / min(times[other] for other in others), 1.15)] if others else []
        if best and job.columns and not job.is_drawn:
            checks.append(at_most("memory", self._peak(task, default) / max(1, best["peak"]), 1))
        record = {"bytes": whole_inputs.size_of(job.file, task.scale), "seconds": own, "devices": times}
        record |= {"peers": {name: each["seconds"] for name, each in peers.items()}, "checks": checks}
        return record | {"has_failed": len(peers) < len(tried)}


def line(record: Record) -> str:
    if "checks" not in record:
        return f"{record['name']}\n    FAILED"
    times = ", ".join(f"{name} {seconds:.3f}" for name, seconds in (record["devices"] | record["peers"]).items())
    checks = f"{harness.show_checks(record['checks'])}  {harness.verdict(record['checks'])}"
    return f"{record['name']}, {record['bytes'] / GIB:.2g} GiB\n    {times}  {checks}"


def run(options: argparse.Namespace, jobs: list[Job], directory: Path) -> int:
    """Without --data, each input is dropped after its row."""
    start, bench, records = time.monotonic(), Bench(options, directory), list[Record]()
    versions = {"CPU": harness.processor(), "GPU": bench.gpu, "threads": options.threads}
    versions |= {name: version(package) for package, name in PACKAGES.items()}
    print(f"{harness.listing(versions)}; seed {options.seed}; seconds", flush=True)

    def row(job: Job) -> Record:
        with contextlib.nullcontext(options.data) if options.data else harness.scratch(9 * GIB) as data:
            return bench.measure(job, whole_inputs.make(Path(data), options.scale, job.file))

    for job in jobs:
        if time.monotonic() - start > options.limit:
            print(f"Out of time, with {len(jobs) - len(records)} rows left.")
            break
        records.append({"name": job.name} | (attempt(job.name, partial(row, job)) or {"has_failed": True}))
        print(line(records[-1]), flush=True)
        harness.save(options.json, {"versions": versions, "seed": options.seed, "rows": records})
    return int(any(record["has_failed"] for record in records))


def prepare(options: argparse.Namespace, jobs: list[Job]) -> None:
    names = [name for name in whole_inputs.INPUTS if any(job.file == name for job in jobs)]
    with ProcessPoolExecutor(CORES) as pool:
        made = {name: pool.submit(whole_inputs.make, options.data, options.scale, name) for name in names}
        for name, each in made.items():
            print(attempt(name, each.result), flush=True)


def parse_options() -> argparse.Namespace:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40, help="of drawn commands")
    parser.add_argument("--scale", type=float, default=1, metavar="X", help="of the inputs, which hold 2 to 8 GiB")
    parser.add_argument("--threads", type=int, default=CORES, metavar="N", help="if fewer than all, no card is used")
    parser.add_argument("--budget", type=float, default=1, metavar="SECONDS", help="repeat each run for this long")
    parser.add_argument("--limit", type=float, default=math.inf, metavar="SECONDS", help="start no row after this")
    parser.add_argument("--no-peers", dest="with_peers", action="store_false", help="time only splitred")
    harness.add_data(parser)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    os.environ.pop("SPLITRED_DEVICE", None)
    os.environ["POLARS_MAX_THREADS"] = str(options.threads)
    jobs = [*whole_jobs.fixed(), *whole_jobs.drawn(options.seed, options.count)]
    jobs = [job for job in jobs if re.search(options.k, job.name)]
    if options.prepare:
        prepare(options, jobs)
        return 0
    with harness.scratch(GIB) as directory:
        return run(options, jobs, Path(directory))


if __name__ == "__main__":
    sys.exit(main())
