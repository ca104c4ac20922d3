"""Times jobs that are drawn from a seed: on the GPU beside PyTorch and CuPy, or on one CPU thread beside NumPy."""

import argparse
import filecmp
import importlib
import json
import math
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
from drawn_inputs import DTYPES, Array, Files, block, item_size, mapped
from drawn_jobs import Job
from drawn_peers import NumPy, PyTorch, evaluate, weight_dtype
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


class OnCpu:
    """Whole commands on one thread, beside NumPy on the mapped files."""

    size, least, fixed = 128 * MIB, 0.3, staticmethod(drawn_jobs.fixed_on_cpu)

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.ceiling: float | None = None
        self.versions: Record = {"CPU": harness.processor(), "GPU": None, "NumPy": np.__version__}

    def ours(self, words: Words, output: Path) -> float:
        words = [*words, "--device=cpu", "-j1", "-o"]
        first = processes.once(Command([[*words, output]]), self.options.timeout)[0]
        if first > 10 * BUDGET:
            return first
        return float(
            processes.race({"": Command([[*words, "/dev/null"]])}, BUDGET, self.options.timeout)[""]["seconds"]
        )

    def peers(self, inputs: Inputs) -> dict[str, float]:
        timer = timeit.Timer(lambda: evaluate(NumPy(), inputs.job, inputs.in_numpy()))
        seconds = [timer.timeit(1)]
        while sum(seconds) < BUDGET:
            seconds.append(timer.timeit(1))
        return {"NumPy": statistics.median(seconds)}


class OnGpu:
    """reduce_seconds, beside calls on arrays that are on the card."""

    size, least, fixed = 512 * MIB, 0.5, staticmethod(drawn_jobs.fixed_on_gpu)

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.torch, self.timing = (
            options,
            importlib.import_module("torch"),
            importlib.import_module("peers"),
        )
        self.cupy = attempt("CuPy", self.timing.cupy) if options.with_cupy else None
        self.ceiling = attempt("ceiling", self._ceiling)
        self.versions: Record = {"GPU": self.torch.cuda.get_device_name(), "PyTorch": self.torch.__version__}
        self.versions["CuPy"] = self.cupy and self.cupy.__version__

    def _ceiling(self) -> float:
        x = self.torch.ones(harness.GIB // 4, device="cuda")
        return float(
            x.nbytes / self.timing.seconds(partial(self.timing.Cub(self.options.peers), "ceiling", x, x.nbytes))
        )

    def ours(self, words: Words, output: Path) -> float:
        profile = output.with_name("profile.json")
        flags = ["--device=gpu", "--chunk=4G", "--repeat=4", f"--profile={profile}"]
        harness.run([*words, *flags, "-o", output], self.options.timeout)
        return float(statistics.median(json.loads(profile.read_text())["reduce_seconds"][1:]))

    def _tensor(self, array: Array) -> Any:
        data = self.torch.from_numpy(block(array.dtype, array.data).view("u1")).cuda()
        repeated = data.repeat(math.ceil(array.size / len(data)))[: array.size]
        return repeated.view(getattr(self.torch, DTYPES[array.dtype].torch)).view(array.shape)

    def _in_cupy(self, tensor: Any, array: Array) -> Any:
        assert self.cupy
        return self.cupy.from_dlpack(tensor.view(self.torch.uint8)).view(DTYPES[array.dtype].stored)

    def peers(self, inputs: Inputs) -> dict[str, float]:
        job, tensors = inputs.job, {role: self._tensor(array) for role, array in inputs.arrays.items()}
        if job.cut == "offsets":
            tensors["offsets"] = self.torch.from_numpy(np.load(inputs.paths["offsets"])).cuda()
        calls = {"PyTorch": partial(evaluate, PyTorch(self.torch), job, tensors)}
        if self.cupy and job.cut in ("", "every") and not re.match("bf|f8", job.dtype):
            views = {role: self._in_cupy(tensors[role], array) for role, array in inputs.arrays.items()}
            calls["CuPy"] = partial(evaluate, NumPy(self.cupy), job, views)
        times = {
            name: attempt(f"{job.name}, {name}", partial(self.timing.seconds, call)) for name, call in calls.items()
        }
        if self.cupy:
            self.cupy.get_default_memory_pool().free_all_blocks()
        return {name: seconds for name, seconds in times.items() if seconds}


def measure(device: OnCpu | OnGpu, files: Files, job: Job) -> Record:
    options, inputs = device.options, Inputs(files, job)
    output, reference, ours = files.directory / "output", files.directory / "reference", []
    flags = ["--device=cpu", f"-j{max(2, CORES)}", "--chunk=7M"]
    harness.run([options.program[0], *inputs.words(), *flags, "-o", reference], options.timeout)
    for program in options.program:
        ours.append(device.ours([program, *inputs.words()], output))
        filecmp.clear_cache()
        if not filecmp.cmp(output, reference, shallow=False):
            raise Mismatch("the bytes are not those of the CPU on all threads")
    peers = device.peers(inputs) if options.with_peers and "best" in job.targets else {}
    floor = device.ceiling and (inputs.size + output.stat().st_size) / device.ceiling
    others = {"best": min(peers.values(), default=None), "ceiling": floor}
    checks = [
        at_least(f"of {name}", (other := others[name]) and other / ours[0], least)
        for name, least in job.targets.items()
    ]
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
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--program", action="append", help="a splitred binary; repeat it to compare builds")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100, help="of drawn jobs")
    parser.add_argument("--size", type=int, metavar="MIB", help="of x; default 128 on the CPU and 512 on the GPU")
    parser.add_argument("--peers", type=Path, default=harness.BUILD / "peers.so", help="peers.cu, built: the ceiling")
    parser.add_argument("--no-peers", dest="with_peers", action="store_false", help="time only splitred")
    parser.add_argument("--no-cupy", dest="with_cupy", action="store_false", help="it compiles a kernel for most jobs")
    options = parser.parse_args()
    options.program = options.program or [str(harness.BUILD / "splitred")]
    return options


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    device = OnGpu(options) if options.device == "gpu" else OnCpu(options)
    size, records = options.size * MIB if options.size else device.size, []
    drawn = sorted(
        drawn_jobs.drawn(options.seed, options.count, size, device.least), key=lambda job: (job.dtype, job.data)
    )
    results = {"versions": device.versions, "device": options.device, "seed": options.seed, "bytes": size}
    print(f"{harness.listing(device.versions)}; seed {options.seed}; GB/s of all operands", flush=True)
    with harness.scratch(24 * size) as directory:
        files = Files(Path(directory))
        for job in (job for job in [*drawn, *device.fixed(size)] if re.search(options.k, job.name)):
            records.append({"name": job.name} | (attempt(job.name, partial(measure, device, files, job)) or {}))
            print(f"{job.name:60}", "  ".join(filter(None, columns(records[-1])[1:])), flush=True)
            harness.save(options.json, results | {"rows": records})
    return int(any("checks" not in record for record in records))


if __name__ == "__main__":
    sys.exit(main())
