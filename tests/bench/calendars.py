"""Times a climatology and a field mean beside CDO, a CSV by month beside DuckDB, many files and chunks."""

import argparse
import importlib
import resource
import shutil
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import commands
import fields
import harness
import numpy as np
import processes
from command_rows import ratio
from harness import GIB, Record, Words, at_least, at_most, version
from processes import Command

BUDGET = 1
CPU = ["--device=cpu", "-j2"]
JOBS = {"ymonmean": ["--group=:time.month"], "fldmean": ["--weights=area", "--keep=time"]}
DUCKDB = """import duckdb, sys, time
start, connection = time.perf_counter(), duckdb.connect(config={'threads': 2})
connection.execute('create table t as select month(date), sum(x) from read_csv(?) group by 1', [sys.argv[1]])
print(time.perf_counter() - start)"""


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.program, self.directory = options, options.program, directory

    def _race(self, contenders: dict[str, Words]) -> dict[str, Record]:
        return processes.race(
            {name: Command([words]) for name, words in contenders.items()}, BUDGET, self.options.timeout
        )

    def _peak(self, words: Words) -> int:
        return int(harness.run(processes.with_peak(words), self.options.timeout).split()[-1])

    def _field(self, operator: str) -> Record:
        path, out = self.directory / "field.nc", self.directory / "out.nc"
        if not path.exists():
            fields.netcdf4(fields.BY_STEP, path, fields.steps(int(self.options.size * GIB)))
        contenders: dict[str, Words] = {"splitred": [self.program, "mean", path, *JOBS[operator], *CPU, "-o", out]}
        if not shutil.which("cdo"):
            return {"times": self._race(contenders), "checks": [at_least("speed", None, 3)], "missing": ["CDO"]}
        contenders["CDO"] = ["cdo", "-s", "-P", "2", "-f", "nc", operator, path, out]
        times, (ours, theirs) = self._race(contenders), map(self._peak, contenders.values())
        checks = [at_least("speed", ratio(times, "CDO", "splitred"), 3), at_most("memory", ours / theirs, 2)]
        return {"times": times, "checks": checks}

    def _table(self) -> Record:
        path, random, period = self.directory / "table.csv", np.random.default_rng(1), min(self.options.rows, 10**6)
        dates, values = random.integers(16000, 19000, period).astype("M8[D]"), random.integers(10**5, size=period) / 100
        repeats = self.options.rows // period
        path.write_text("date,x\n" + "".join(f"{date},{x}\n" for date, x in zip(dates, values, strict=True)) * repeats)
        words: Words = [self.program, "sum", path, "--group=:date.month", *CPU]
        january = float(sum(map(Fraction, values[dates.astype("M8[M]").astype(int) % 12 == 0].tolist())) * repeats)
        processes.verify(harness.run(words, self.options.timeout).split("\t", 1)[1], january)
        times = self._race({"splitred": words})
        if not version("duckdb"):
            return {"times": times, "checks": [at_least("speed", None, 1.5)], "missing": ["duckdb"]}
        runs = [harness.run([sys.executable, "-c", DUCKDB, path], self.options.timeout) for _ in range(3)]
        times["duckdb"] = processes.summary([float(run.split()[-1]) for run in runs])
        return {"times": times, "checks": [at_least("speed", ratio(times, "duckdb", "splitred"), 1.5)]}

    def _many_chunks(self) -> Record:
        paths = {f"{count:,}": fields.small_chunks(self.directory / f"{count}.h5", count) for count in (10**4, 10**5)}
        times = self._race({name: [self.program, "mean", path] for name, path in paths.items()})
        return {"times": times, "checks": [at_most("time", ratio(times, "100,000", "10,000"), 11)]}

    def _many_files(self) -> Record:
        harness.need("netCDF4")
        paths = [self.directory / f"{day:04}.nc" for day in range(3650)]
        for day, path in enumerate(paths):
            with importlib.import_module("netCDF4").Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
                for name, length in zip(fields.AXES, (None, 20, 30), strict=True):
                    file.createDimension(name, length)
                time = file.createVariable("time", "f8", "time")
                time.units, time[0] = fields.TIME_UNITS, day
                file.createVariable("t", "f4", fields.AXES)[0] = fields.period()[0, :20, :30]
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        job = [self.program, "mean", "--concat", *JOBS["ymonmean"], *CPU]
        times = self._race({"365": [*job, *paths[:365]], "3,650": [*job, *paths]})
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        return {"times": times, "checks": [at_most("time", times["3,650"]["seconds"] / times["365"]["seconds"], 11)]}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for operator in JOBS:
            yield f"{operator}, 2 threads", partial(self._field, operator)
        yield "CSV by month, 2 threads", self._table
        yield "10 times the chunks", self._many_chunks
        yield "10 times the files", self._many_files


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--size", type=float, default=4, metavar="GIB", help="of the field, as f32")
    parser.add_argument("--rows", type=int, default=10**7, metavar="N", help="of the CSV")
    options = parser.parse_args()
    versions = {"CPU": harness.processor(), "duckdb": version("duckdb"), "a field of": f"{options.size:g} GiB"}
    with harness.scratch(int((options.size + 1) * GIB)) as directory:
        return commands.run_rows(options, versions, Rows(options, Path(directory)))


if __name__ == "__main__":
    sys.exit(main())
