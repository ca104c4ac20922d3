"""Times diff, --slice, --group, describe and decimals as whole commands, beside cmp and DuckDB."""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import commands
import harness
import numpy as np
import processes
from command_rows import ratio
from files import MIB, Files, block, exact_of_file, exact_sum
from harness import CORES, GIB, Record, Skipped, Words, at_least, at_most, version
from processes import Command

BUDGET = 1.5
CPU = "--device=cpu"
PERIOD = 2_000_000  # rows, after which a table repeats
DESCRIBE_PEER = """import duckdb, sys, time
start, connection = time.perf_counter(), duckdb.connect(config={'threads': sys.argv[2]})
ops = ', '.join(f'count({c}), min({c}), max({c}), avg({c}), stddev_pop({c})' for c in sys.argv[3].split(','))
connection.execute(f'select count(*), count(item), {ops} from read_csv(?)', [sys.argv[1]]).fetchall()
print(time.perf_counter() - start)"""
PRICES = "price,tax,cost,margin"


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.program, self.directory, self.files = options, options.program, directory, Files(directory)
        self.size = max(1, int(options.size * GIB) // (100 * MIB)) * 100 * MIB

    def _race(self, contenders: dict[str, Command]) -> dict[str, Record]:
        return processes.race(contenders, BUDGET, self.options.timeout)

    def _diff(self) -> Record:
        first = self.files.raw("f32", self.size // 4)
        second = shutil.copy(first, self.directory / "copy.bin")
        words = [self.program, "diff", first, second, "--dtype=f32", "-j1", CPU]
        times = self._race({"splitred": Command([words]), "cmp": Command([["cmp", first, second]])})
        checks = [
            at_least("speed", ratio(times, "cmp", "splitred"), 0.7),
            at_most("MiB", processes.peak_heap(words), 64),
        ]
        Path(second).unlink()
        return {"times": times, "checks": checks}

    def _slice(self) -> Record:
        row = len(block("f32"))
        words = [self.program, "sum", self.files.raw("f32", self.size), "--dtype=f32", f"--shape=-1,{row}"]
        rows = self.size // MIB // 100
        part = Command([[*words, f"--slice={50 * rows}:{51 * rows}"]], exact_of_file("sum", "f32", rows * MIB))
        times = self._race({"1%": part, "whole": Command([words], exact_of_file("sum", "f32", self.size))})
        return {"times": times, "checks": [at_least("speed", ratio(times, "whole", "1%"), 20)]}

    def _grouped(self, count: int, threads: int) -> Record:
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        size, path = self.size // 10, self.directory / "keys.npy"
        keys = np.random.default_rng(1).integers(count, size=size // 4, dtype="i4")
        np.save(path, keys)
        first = block("f32")[np.flatnonzero(keys == keys.min()) % len(block("f32"))]
        words = [self.program, "sum", self.files.raw("f32", size), "--dtype=f32", f"--group={path}", CPU]
        processes.verify(harness.run(words, self.options.timeout).split("\t", 1)[1], float(exact_sum(first)))
        times = self._race({f"-j{j}": Command([[*words, f"-j{j}", "--to=npz"]]) for j in (1, threads)})
        return {"times": times, "checks": [at_least("speed", ratio(times, "-j1", f"-j{threads}"), threads / 2)]}

    def _write_prices(self) -> tuple[Path, int]:
        """And the sum of its first prices, in cents."""
        path, period = self.directory / "table.csv", min(PERIOD, self.options.rows)
        cents = np.random.default_rng(1).integers(10**6, size=(period, 4))
        lines = "".join(
            f"item{a % 999},{a / 100:.2f},{b / 100:.2f},{c / 100:.2f},{d / 100:.2f}\n" for a, b, c, d in cents.tolist()
        )
        path.write_text(f"item,{PRICES}\n" + lines * (self.options.rows // period))
        return path, int(cents[:, 0].sum()) * (self.options.rows // period)

    def _decimals(self, threads: int, *columns: str) -> Record:
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        path, cents = self._write_prices()
        words: Words = [self.program, "sum", path, *columns, "--no-name", "-q", f"-j{threads}"]
        times = self._race({"decimal": Command([[*words, "--dtype=decimal"]], cents / 100), "f64": Command([words])})
        return {"times": times, "checks": [at_least("speed", ratio(times, "f64", "decimal"), 0.9)]}

    def _describe(self, threads: int) -> Record:
        if threads > CORES or not version("duckdb"):
            raise Skipped(f"only {CORES} cores" if threads > CORES else "no DuckDB")
        path, _ = self._write_prices()
        times = self._race({"splitred": Command([[self.program, "describe", path, f"-j{threads}"]])})
        peer: Words = [sys.executable, "-c", DESCRIBE_PEER, path, str(threads), PRICES]
        runs = [float(harness.run(peer, self.options.timeout).split()[-1]) for _ in range(3)]
        times["duckdb"] = processes.summary(runs)
        return {"times": times, "checks": [at_least("speed", ratio(times, "duckdb", "splitred"), 1.5)]}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        yield "diff of equal files, 1 thread", self._diff
        yield "slice", self._slice
        for count in (10, 1000, 10**6):
            yield f"{count:,} integer keys", partial(self._grouped, count, 16)
        for threads in (2, 16):
            yield f"describe CSV, {threads} threads", partial(self._describe, threads)
            yield f"decimals, 1 column, {threads} threads", partial(self._decimals, threads, "--select=price")
            yield f"decimals, 4 columns, {threads} threads", partial(self._decimals, threads)


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--size", type=float, default=4, metavar="GIB", help="of the file that is sliced")
    parser.add_argument("--rows", type=int, default=10**7, metavar="N", help="of the CSV")
    options = parser.parse_args()
    versions = {"CPU": harness.processor(), "DuckDB": version("duckdb")}
    with harness.scratch(int((options.size + 1) * GIB)) as directory:
        return commands.run_rows(options, versions, Rows(options, Path(directory)))


if __name__ == "__main__":
    sys.exit(main())
