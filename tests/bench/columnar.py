"""Times whole commands on cached Parquet beside DuckDB, Polars and PyArrow, and on a piped Arrow stream beside cat."""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import commands
import harness
import numpy as np
import processes
from command_rows import ratio
from files import exact_sum
from harness import CORES, GIB, Record, Skipped, Words, at_least, at_most, need, version
from processes import Command

BUDGET = 2
PERIOD = 1_000_000  # rows of a row group, after which a table repeats
WIDTH, VECTORS = 768, 10_000  # of the embeddings, and their rows in a row group
BATCH = 1 << 16
# Each takes the file, its threads and the job, and prints its seconds, without those of its import.
PEERS = {
    "duckdb": """import duckdb, sys, time
start, connection = time.perf_counter(), duckdb.connect(config={'threads': sys.argv[2]})
each = ', '.join(f"{op}(columns('^x'))" for op in ('avg', 'stddev_pop', 'min', 'max'))
query = f'select {each} from read_parquet(?)' if sys.argv[3] == 'statistics' else (
    'select key, avg(x0) from read_parquet(?) group by key order by key')
connection.execute(query, [sys.argv[1]]).fetchall()
print(time.perf_counter() - start)""",
    "polars": """import os, sys, time
os.environ['POLARS_MAX_THREADS'] = sys.argv[2]
import polars
start, table, x = time.perf_counter(), polars.scan_parquet(sys.argv[1]), polars.col('^x.*$')
each = [column.name.suffix(str(i)) for i, column in enumerate((x.mean(), x.std(0), x.min(), x.max()))]
query = table.select(each) if sys.argv[3] == 'statistics' else (
    table.group_by('key').agg(polars.col('x0').mean()).sort('key'))
query.collect(engine='streaming')
print(time.perf_counter() - start)""",
}
PYARROW = """import sys, time, numpy, pyarrow, pyarrow.parquet
pyarrow.set_cpu_count(int(sys.argv[2]))
start, column = time.perf_counter(), pyarrow.parquet.read_table(sys.argv[1], columns=['emb'])['emb']
sums = [part.flatten().to_numpy().reshape(len(part), -1).sum(0, 'f8') for part in column.chunks]
numpy.sum(sums, 0) / len(column)
print(time.perf_counter() - start)"""


@cache
def period() -> dict[str, Any]:
    """Three columns of normal doubles, two of prices, two of normal f32, three of integers, and 1,000 keys."""
    random = np.random.default_rng(1)
    columns = [random.standard_normal(PERIOD).astype("f4").astype("f8")]  # so that exact_sum takes it
    columns += [random.standard_normal(PERIOD) for _ in range(2)]
    columns += [np.round(random.lognormal(3, 1, PERIOD), 2) for _ in range(2)]
    columns += [random.standard_normal(PERIOD, "f4") for _ in range(2)]
    columns += [
        random.integers(most, size=PERIOD, dtype=code) for most, code in ((99, "i4"), (10**6, "i8"), (10**12, "i8"))
    ]
    keys = np.array([f"city {number:03}" for number in range(1000)])[random.integers(1000, size=PERIOD)]
    return {f"x{number}": column for number, column in enumerate(columns)} | {"key": keys}


def mean_of(values: Any) -> float:
    return float(exact_sum(values) / len(values))


def write_parquet(path: Path, columns: dict[str, Any], times: int, codec: str) -> Path:
    """With PyArrow's defaults, but for the codec."""
    import pyarrow.parquet

    table = pyarrow.table(columns)
    with pyarrow.parquet.ParquetWriter(path, table.schema, compression=codec) as writer:
        for _ in range(times):
            writer.write_table(table)
    return path


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.path, self.made = options, directory / "input", ""
        self.times = max(1, options.rows // PERIOD)

    def _input(self, kind: str, write: Callable[[Path], object], threads: int) -> Path:
        """Only one is kept."""
        need("pyarrow")
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        if self.made != kind:
            write(self.path)
            self.made = kind
        return self.path

    def _against(self, words: Words, expected: float, peers: dict[str, Words], target: float) -> Record:
        """`expected` is in the last field but those of the ops after the mean, on the first line."""
        output = harness.run(processes.with_peak(words), self.options.timeout)
        fields = output.split("\n", 1)[0].split("\t")
        processes.verify(fields[-len(str(words[1]).split(","))], expected)
        times, peak = (
            processes.race({"splitred": Command([words])}, BUDGET, self.options.timeout),
            int(output.split()[-1]),
        )
        for name in filter(version, peers):
            peer = processes.with_peak([sys.executable, "-c", *peers[name]])
            runs = [harness.run(peer, self.options.timeout).split()[-2:] for _ in range(3)]
            times[name] = processes.summary([float(seconds) for seconds, _ in runs]) | {"peak": int(runs[0][1])}
        best = min(peers.keys() & times.keys(), key=lambda name: times[name]["seconds"], default=None)
        checks = [at_least("speed", ratio(times, best, "splitred") if best else None, target)]
        checks += [at_most("memory", peak / times[best]["peak"], 1)] if best else []
        return {"times": times, "checks": checks, "missing": [name for name in peers if name not in times]}

    def _table(self, codec: str, job: str, threads: int) -> Record:
        path = self._input(codec, lambda path: write_parquet(path, period(), self.times, codec), threads)
        first, keys = period()["x0"], period()["key"]
        words = ["mean,std,min,max", "--select=x*"] if job == "statistics" else ["mean", "--select=x0", "--group=:key"]
        expected = mean_of(first if job == "statistics" else first[keys == "city 000"])
        peers: dict[str, Words] = {name: [code, path, str(threads), job] for name, code in PEERS.items()}
        return self._against([self.options.program, *words, path, f"-j{threads}", "--device=cpu"], expected, peers, 1.2)

    def _embeddings(self, threads: int) -> Record:
        vectors = np.random.default_rng(1).standard_normal((VECTORS, WIDTH), "f4")

        def write(path: Path) -> None:
            import pyarrow

            lists = pyarrow.ListArray.from_arrays(np.arange(0, vectors.size + 1, WIDTH, dtype="i4"), vectors.ravel())
            write_parquet(path, {"emb": lists}, self.times, "snappy")

        path = self._input("embeddings", write, threads)
        words: Words = [self.options.program, "mean", path, "--axis=0", f"-j{threads}", "--device=cpu"]
        return self._against(words, mean_of(vectors[:, 0]), {"pyarrow": [PYARROW, path, str(threads)]}, 2)

    def _write_stream(self, path: Path) -> None:
        import pyarrow

        table = pyarrow.table({name: period()[name] for name in ("x0", "x5", "x7", "x9")})
        with pyarrow.ipc.new_stream(str(path), table.schema) as writer:
            for _ in range(self.times):
                writer.write_table(table, BATCH)

    def _stream(self, threads: int) -> Record:
        cat: Words = ["cat", self._input("stream", self._write_stream, threads)]
        words: Words = [self.options.program, "mean", "--no-name", f"-j{threads}", "--device=cpu"]
        contenders = {"splitred": Command([cat, words], mean_of(period()["x0"])), "cat": Command([cat, ["cat"]])}
        times = processes.race(contenders, BUDGET, self.options.timeout)
        output = processes.once(
            Command([cat, processes.with_peak(words)], mean_of(period()["x0"])), self.options.timeout
        )[1]
        checks = [
            at_least("speed", ratio(times, "cat", "splitred"), 0.8),
            at_most("MiB", int(output.split()[-1]) / 1024, 256),
        ]
        return {"times": times, "checks": checks}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for codec in ("snappy", "zstd"):
            for job in ("statistics", "by key"):
                for threads in (2, 16):
                    yield f"{codec} {job}, {threads} threads", partial(self._table, codec, job, threads)
        for name, row in (("embeddings", self._embeddings), ("piped stream", self._stream)):
            for threads in (2, 16):
                yield f"{name}, {threads} threads", partial(row, threads)


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument(
        "--rows", type=int, default=10**8, metavar="N", help="of the tables; a hundredth as many vectors"
    )
    options = parser.parse_args()
    versions = {"CPU": harness.processor(), "DuckDB": version("duckdb"), "Polars": version("polars")}
    versions |= {"PyArrow": version("pyarrow"), "rows": f"{options.rows:,}"}
    with harness.scratch(64 * options.rows + GIB) as directory:
        return commands.run_rows(options, versions, Rows(options, Path(directory)))


if __name__ == "__main__":
    sys.exit(main())
