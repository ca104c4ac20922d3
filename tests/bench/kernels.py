"""Times splitred's kernels beside CUB, PyTorch, CuPy and cuSPARSE, on data that is resident on the GPU."""

import argparse
import filecmp
import json
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import baseline
import harness
import numpy as np
import oracle
import peers
import torch
from arrays import BYTES, Store
from harness import Mismatch, Record, attempt
from kernel_rows import Job, Row, rows

LONGEST_SAMPLE = 8192
HUGE_OUTPUT = BYTES // 8


def check_samples(job: Job, output: Path) -> None:
    if not job.cell:
        return
    results = np.memmap(output, job.result, "r")
    for index in {0, len(results) // 3, len(results) - 1}:
        operands = job.cell(index)
        if len(operands[0]) > LONGEST_SAMPLE:
            continue
        if not oracle.agrees(job.words[0], results[index], *(operand.tolist() for operand in operands)):
            raise Mismatch(f"cell {index} is not the exact value")


class Bench:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory = options, directory
        self.store, self.cub = Store(directory), peers.Cub(options.peers)
        self.records: dict[str, Record] = {}
        self.ceiling = attempt("ceiling", self._ceiling)

    def _ceiling(self) -> float:
        """Bytes a second."""
        return BYTES / peers.seconds(partial(self.cub, "ceiling", self.store["f32"], BYTES))

    def _splitred(self, program: str, job: Job, name: str, *flags: str) -> Path:
        output = self.directory / name
        output.unlink(missing_ok=True)
        harness.run([program, *job.words, "--to", job.form, "-o", output, *flags], self.options.timeout)
        return output

    def _repeats(self, job: Job, reference: Callable[[], Path] | None, program: str) -> list[float]:
        """The seconds of each pass but the first."""
        profile = self.directory / "profile.json"
        repeats = 5 if job.written >= HUGE_OUTPUT else 9
        output = self._splitred(program, job, "gpu", "--device=gpu", f"--repeat={repeats}", f"--profile={profile}")
        if reference and program == self.options.program:
            filecmp.clear_cache()
            if not filecmp.cmp(output, reference(), shallow=False):
                raise Mismatch("the GPU's bytes are not the CPU's")
            check_samples(job, output)
        return list(json.loads(profile.read_text())["reduce_seconds"][1:])

    def _ours(self, job: Job) -> Record:
        """The CPU's run has half of the cores, so the thread that queues the GPU's launches never waits for one."""
        program, threads = self.options.program, max(1, harness.CORES // 2)
        with ThreadPoolExecutor(1) as pool:
            reference = None
            if self.options.verify:
                reference = pool.submit(self._splitred, program, job, "cpu", "--device=cpu", f"-j{threads}").result
            run = partial(self._repeats, job, reference)
            seconds, compared = baseline.take_turns(run, program, self.options.baseline)
        return {"seconds": statistics.median(seconds), "spread": harness.spread(seconds), "baseline": compared}

    def _checks(self, row: Row, record: Record) -> list[Record]:
        others = {name: earlier["seconds"] for name, earlier in self.records.items()}
        others |= record["peers"] | {"best": min(record["peers"].values(), default=None), "ceiling": record["floor"]}
        checks = []
        for against, target in row.targets.items():
            other = others.get(against)
            ratio = other / record["seconds"] if other else None
            checks.append({"against": against, "target": target, "ratio": ratio, "met": ratio and ratio >= target})
        return checks

    def measure(self, row: Row) -> None:
        start = time.perf_counter()
        job = row.make(self.store, self.cub, *row.arrays)
        moved = job.written + sum(self.store[name].nbytes for name in row.arrays)
        torch.cuda.synchronize()
        record: Record = {"name": row.name, "peers": {}, **self._ours(job)}
        for name, call in job.peers.items() if self.options.with_peers else ():
            if seconds := attempt(f"{row.name}, {name}", partial(peers.seconds, call)):
                record["peers"][name] = seconds
        record["floor"] = self.ceiling and moved / self.ceiling
        record["checks"] = self._checks(row, record)
        record["wall"] = time.perf_counter() - start
        self.records[row.name] = record
        print(line(record), flush=True)

    def versions(self) -> Record:
        found = {"GPU": torch.cuda.get_device_name(), "CUDA": torch.version.cuda, "PyTorch": torch.__version__}
        found["CUB"] = attempt("CUB", self.cub.version)
        if self.options.with_peers:
            found["CuPy"] = attempt("CuPy", lambda: str(peers.cupy().__version__))
        return found


def rate(seconds: float | None) -> str:
    return f"{BYTES / seconds / 1e9:5.0f}" if seconds else "    -"


def line(record: Record) -> str:
    ours, floor = record["seconds"], record["floor"]
    text = f"{record['name']:24}{rate(ours)}"
    peer, best = min(record["peers"].items(), key=lambda item: item[1], default=("-", None))
    text += f" {peer[:8]:8}{rate(best)}"
    text += "".join(f" {other / ours:5.2f}" if other else "     -" for other in (floor, best))
    text += f" {record['spread']:4.0%} {harness.verdict(record['checks']):4}"
    for check in record["checks"]:
        shown = check["ratio"] and check["against"] not in ("best", "ceiling", peer)
        text += (
            f" {check['against'][:7].rstrip('_')}{format(check['ratio'], ' .2f') if shown else ''}>{check['target']:g}"
        )
    return text.rstrip() + baseline.show(record)


def parse_options() -> argparse.Namespace:
    parser = harness.common_options(__doc__)
    harness.add_builds(parser)
    parser.add_argument("--peers", type=Path, default=harness.BUILD / "peers.so", help="peers.cu, built")
    parser.add_argument("--no-peers", dest="with_peers", action="store_false", help="time only the ceiling beside us")
    parser.add_argument("--no-verify", dest="verify", action="store_false", help="do not check the results")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    warnings.filterwarnings("ignore", "Sparse")
    chosen = [row for row in rows() if re.search(options.k, row.name)]
    with harness.scratch(12 * BYTES) as directory:
        bench = Bench(options, Path(directory))
        results: Record = {"versions": bench.versions(), "bytes": BYTES, "ceiling": bench.ceiling}
        results["verified"] = options.verify
        print(harness.listing(results["versions"]))
        print(f"GB/s of values; ceiling {rate(bench.ceiling and BYTES / bench.ceiling).strip()}")
        print(f"{'row':23}  ours best peer      ceil. ratio  +/- target", flush=True)
        for number, row in enumerate(chosen):
            bench.store.keep(name for later in chosen[number:] for name in later.arrays)
            attempt(row.name, partial(bench.measure, row))
            harness.save(options.json, results | {"rows": list(bench.records.values())})
    done = list(bench.records.values())
    print(*baseline.summary(done), sep="\n")
    return int(len(done) < len(chosen) or bool(baseline.slower(done)))


if __name__ == "__main__":
    sys.exit(main())
