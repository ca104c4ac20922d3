"""Times the Python package's calls, back to back, beside PyTorch's on the same tensors and NumPy's on the host."""

import argparse
import importlib
import re
import statistics
import sys
import time
import warnings
from functools import partial
from typing import Any

import harness
import library_jobs
import numpy as np
import torch
from drawn_inputs import item_size
from drawn_jobs import Job
from drawn_peers import PyTorch, evaluate
from files import MIB
from harness import Mismatch, Record, at_least, attempt
from kernel_rows import TORCH
from peers import Call, deterministic
from tensors import operands

splitred: Any = importlib.import_module("splitred")

ROUNDS, ROUND_SECONDS, SLOW_SECONDS = 3, 0.002, 0.005


def _round(call: Call, count: int, wait: Call) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(count):
        call()
    wait()
    return (time.perf_counter() - start) / count


def race(calls: dict[str, Call], wait: Call) -> dict[str, float]:
    """Seconds of one call among many. They take turns, so that drift reaches all alike. A slow one is timed once."""
    once = {}
    for name, call in calls.items():
        call()  # which loads and allocates
        once[name] = _round(call, 1, wait)
    rounds: dict[str, list[float]] = {name: [] for name in calls if once[name] < SLOW_SECONDS}
    for _ in range(ROUNDS):
        for name, seconds in rounds.items():
            seconds.append(_round(calls[name], max(4, int(ROUND_SECONDS / once[name])), wait))
    return once | {name: statistics.median(seconds) for name, seconds in rounds.items()}


def ours(job: Job, arrays: dict[str, Any]) -> Call:
    """Results are as wide as PyTorch's."""
    keywords = {role: array for role, array in arrays.items() if role not in ("x", "y")}
    keywords["dtype"] = job.dtype if job.dtype in ("f16", "bf16") else "f64" if item_size(job.dtype) == 8 else "f32"
    if job.cut == "group":
        keywords["groups"] = job.cut_size
    elif not job.cut and len(job.axes) < len(job.shape):
        keywords["axis"] = job.axes
    if job.data == "holed":
        keywords["skip_nan"] = True
    function = partial(splitred.reduce, ",".join(job.ops)) if job.ops[1:] else getattr(splitred, job.ops[0])
    return partial(function, *(arrays[role] for role in ("x", "y") if role in arrays), **keywords)


def _group_peers(job: Job, x: Any, keys: Any) -> dict[str, Call]:
    def add() -> object:
        return x.new_zeros((job.cut_size, *x.shape[1:])).index_add_(0, keys, x)

    found: dict[str, Call] = {"index_add_": add, "deterministic": deterministic(add)}
    return found | ({"bincount": partial(torch.bincount, keys, x, job.cut_size)} if x.ndim == 1 else {})


def peers(job: Job, arrays: dict[str, Any]) -> dict[str, Call]:
    x, op = arrays["x"], job.ops[0]
    if job.family == "host":
        return {"NumPy": getattr(x, op)}
    if "var" in job.targets:
        return {"var": partial(splitred.var, x)}
    if job.family == "group":
        return _group_peers(job, x, arrays["group"])
    if job.family in ("small", "large"):  # where the time of `evaluate` itself would show
        return {"PyTorch": partial(TORCH[op], x, dim=job.axes[0] if len(job.axes) < x.ndim else None)}
    found: dict[str, Call] = {"PyTorch": partial(evaluate, PyTorch(torch), job, arrays)}
    if job.family == "channel" and job.ops == ("mean", "var"):
        found["var_mean"] = partial(torch.var_mean, x, job.axes, correction=0)
    if job.family == "pair" and op == "dot" and job.axes == (1,):
        found["einsum"] = partial(torch.einsum, "ij,ij->i", x, arrays["y"])
    return found


def _bytes(results: Any) -> list[bytes]:
    each = results if isinstance(results, tuple) else [results]
    return [result.reshape(-1).view(torch.uint8).cpu().numpy().tobytes() for result in each]


def verify(job: Job, arrays: dict[str, Any], wait: Call) -> None:
    copies = {role: array.to("cpu", non_blocking=True) for role, array in arrays.items()}
    wait()
    if _bytes(ours(job, arrays)()) != _bytes(ours(job, copies)()):
        raise Mismatch("the card's bytes are not the host's")


def measure(job: Job, device: str, is_verified: bool) -> Record:
    on_host = job.family.startswith("host")
    arrays = operands(job, "cpu" if on_host else device)
    if on_host:
        arrays = {role: array.numpy() for role, array in arrays.items()}
    wait = torch.cuda.synchronize if device == "cuda" and not on_host else lambda: None
    times = race({"splitred": ours(job, arrays)} | peers(job, arrays), wait)
    own = times.pop("splitred")
    splitred.check()
    if is_verified and not on_host:
        verify(job, arrays, wait)
    others = times | {"best": min(times.values())}
    checks = [at_least(f"of {name}", others[name] / own, least) for name, least in job.targets.items()]
    return {"bytes": arrays["x"].nbytes, "seconds": own, "peers": times, "checks": checks}


def line(record: Record) -> str:
    if "checks" not in record:
        return f"{record['name']:64} FAILED"
    times = {"splitred": record["seconds"]} | record["peers"]
    shown = ", ".join(f"{name} {each * 1e6:.1f}" for name, each in times.items())
    return f"{record['name']:64} {shown}  {harness.show_checks(record['checks'])}  {harness.verdict(record['checks'])}"


def parse_options() -> argparse.Namespace:
    parser = harness.common_options(__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="where the tensors lie")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60, help="of drawn jobs of one op; a third as many have several")
    parser.add_argument("--size", type=int, default=256, metavar="MIB", help="of x in most rows")
    parser.add_argument("--verify", type=int, default=8, metavar="N", help="check every Nth row against the host")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    warnings.simplefilter("ignore")
    jobs = library_jobs.jobs(options.seed, options.count, options.size * MIB)
    versions = {"CPU": harness.processor(), "GPU": torch.cuda.get_device_name() if options.device == "cuda" else None}
    versions |= {"PyTorch": torch.__version__, "NumPy": np.__version__}
    print(f"{harness.listing(versions)}; seed {options.seed}; microseconds a call", flush=True)
    records: list[Record] = []
    for number, job in enumerate(job for job in jobs if re.search(options.k, job.name)):
        row = partial(measure, job, options.device, number % options.verify == 0)
        records.append({"name": job.name} | (attempt(job.name, row) or {}))
        print(line(records[-1]), flush=True)
        harness.save(options.json, {"versions": versions, "seed": options.seed, "rows": records})
    return int(any("checks" not in record for record in records))


if __name__ == "__main__":
    sys.exit(main())
