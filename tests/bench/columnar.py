"""Times the mean of embeddings in Parquet beside PyArrow and NumPy, and that of a piped Arrow stream beside cat."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import commands
import harness
import numpy as np
import processes
from command_rows import ratio, speedup
from files import exact_sum
from harness import CORES, GIB, Record, Skipped, Words, at_least, at_most, need, version
from processes import Command
from whole_inputs import TABLE_PIECE, columns, write_table

BUDGET = 2
WIDTH, VECTORS = 768, 10_000  # of the embeddings, and their rows in a row group
# It takes the file and its threads, and prints its seconds, without those of its imports.
PYARROW = """import sys, time, numpy, pyarrow, pyarrow.parquet
pyarrow.set_cpu_count(int(sys.argv[2]))
start, column = time.perf_counter(), pyarrow.parquet.read_table(sys.argv[1], columns=['emb'])['emb']
sums = [part.flatten().to_numpy().reshape(len(part), -1).sum(0, 'f8') for part in column.chunks]
numpy.sum(sums, 0) / len(column)
print(time.perf_counter() - start)"""


def mean_of(values: Any) -> float:
    return float(exact_sum(values) / len(values))


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.path, self.made = options, directory / "input", ""
        self.times = max(1, options.rows // TABLE_PIECE)

    def _input(self, kind: str, write: Callable[[Path], object], threads: int) -> Path:
        """Only one is kept."""
        need("pyarrow")
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        if self.made != kind:
            write(self.path)
            self.made = kind
        return self.path

    def _embeddings(self, threads: int) -> Record:
        vectors = np.random.default_rng(1).standard_normal((VECTORS, WIDTH), "f4")

        def write(path: Path) -> None:
            import pyarrow

            lists = pyarrow.ListArray.from_arrays(np.arange(0, vectors.size + 1, WIDTH, dtype="i4"), vectors.ravel())
            write_table(path, {"emb": lists}, self.times, "snappy")

        path = self._input("embeddings", write, threads)
        words: Words = [self.options.program, "mean", path, "--axis=0", f"-j{threads}", "--device=cpu"]
        times = processes.race({"splitred": Command([words], mean_of(vectors[:, 0]))}, BUDGET, self.options.timeout)
        peer: Words = [sys.executable, "-c", PYARROW, path, str(threads)]
        times["PyArrow"] = processes.summary([float(harness.run(peer, self.options.timeout)) for _ in range(3)])
        return speedup(times, 2)

    def _write_stream(self, path: Path) -> None:
        write_table(path, {name: columns()[name] for name in ("x0", "x5", "x7", "x9")}, self.times, None)

    def _stream(self, threads: int) -> Record:
        cat: Words = ["cat", self._input("stream", self._write_stream, threads)]
        words: Words = [self.options.program, "mean", "--no-name", f"-j{threads}", "--device=cpu"]
        contenders = {"splitred": Command([cat, words], mean_of(columns()["x0"])), "cat": Command([cat, ["cat"]])}
        times = processes.race(contenders, BUDGET, self.options.timeout)
        output = processes.once(
            Command([cat, processes.with_peak(words)], mean_of(columns()["x0"])), self.options.timeout
        )[1]
        checks = [
            at_least("speed", ratio(times, "cat", "splitred"), 0.8),
            at_most("MiB", int(output.split()[-1]) / 1024, 256),
        ]
        return {"times": times, "checks": checks}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for name, row in (("embeddings", self._embeddings), ("piped stream", self._stream)):
            for threads in (2, 16):
                yield f"{name}, {threads} threads", partial(row, threads)


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument(
        "--rows", type=int, default=10**8, metavar="N", help="of the stream; a hundredth as many vectors"
    )
    options = parser.parse_args()
    versions = {"CPU": harness.processor(), "PyArrow": version("pyarrow"), "rows": f"{options.rows:,}"}
    with harness.scratch(40 * options.rows + GIB) as directory:
        return commands.run_rows(options, versions, Rows(options, Path(directory)))


if __name__ == "__main__":
    sys.exit(main())
