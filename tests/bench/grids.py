"""Times the mean of a cached field, over time and over space, beside xarray, CDO and tensorstore."""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import commands
import fields
import harness
import processes
from files import exact_sum
from harness import CORES, GIB, Record, Skipped, Words, at_least, at_most, attempt, version
from processes import Command

BUDGET = 1
WRITERS: dict[str, Callable[[Path, int], Path]] = {
    "NetCDF-4 by step": partial(fields.netcdf4, fields.BY_STEP),
    "NetCDF-4 by tile": partial(fields.netcdf4, fields.BY_TILE),
    "Zarr zstd": partial(fields.zarr, {"id": "zstd", "level": 3}),
    "Zarr blosc": partial(fields.zarr, {"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1}),
    "classic i16": fields.classic,
}
OVER = {"time": ("time", "timmean"), "space": ("lat,lon", "fldmean,weights=FALSE")}
# The last arguments are Dask's count of workers, or 0 for no Dask, and its scheduler. A first mean of one element takes
# xarray's late imports, which cost over a second, out of the time.
XARRAY = """import sys, time, xarray
path, axes, threads = sys.argv[1], sys.argv[2].split(','), int(sys.argv[3])
engine = {'engine': 'zarr', 'consolidated': False} if path.endswith('zarr') else {'engine': 'netcdf4'}
for part in (slice(1), slice(None)):
    start = time.perf_counter()
    with xarray.open_dataset(path, chunks={} if threads else None, **engine) as data:
        mean = data.t[part, part, part].mean(axes)
        mean.compute(**({'num_workers': threads, 'scheduler': sys.argv[4]} if threads else {}))
print(time.perf_counter() - start)"""

# Each thread reads and adds up its own steps.
TENSORSTORE = """import concurrent.futures, sys, tensorstore, time
start, threads = time.perf_counter(), int(sys.argv[2])
field = tensorstore.open({'driver': 'zarr', 'kvstore': {'driver': 'file', 'path': sys.argv[1]}}).result()
def add(first): return sum(field[step].read().result() for step in range(first, field.shape[0], threads))
with concurrent.futures.ThreadPoolExecutor(threads) as pool:
    mean = sum(pool.map(add, range(threads))) / field.shape[0]
print(time.perf_counter() - start)"""
TENSORSTORE_TARGETS = {"Zarr zstd": 2.5, "Zarr blosc": 1.7}


def first_mean(kind: str, over: str) -> float:
    values = fields.packed_period().astype("f4") * fields.SCALE + fields.OFFSET if "i16" in kind else fields.period()
    cell = values[:, 0, 0] if over == "time" else values[0].ravel()
    return float(exact_sum(cell) / len(cell))


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory = options, directory / "input"
        self.steps = max(1, round(options.size * GIB / fields.STEP_BYTES / fields.PERIOD)) * fields.PERIOD
        self.made: dict[str, Path] = {}
        self.serial_times: dict[tuple[str, str], dict[str, float | None]] = {}

    def _clear(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir()
        self.made = {}

    def _field(self, kind: str) -> Path:
        """Only one is kept."""
        if kind not in self.made:
            self._clear()
            self.made[kind] = WRITERS[kind](self.directory / "field", self.steps)
        return self.made[kind]

    def _xarray(self, kind: str, over: str, threads: int, scheduler: str = "threads") -> float | None:
        if not all(map(version, ["xarray", "zarr" if "Zarr" in kind else "netCDF4", "dask" if threads else "numpy"])):
            return None
        words: Words = [sys.executable, "-c", XARRAY, self._field(kind), OVER[over][0], str(threads), scheduler]
        return attempt("xarray", lambda: float(harness.run(words, self.options.timeout)))

    def _cdo(self, kind: str, over: str) -> float | None:
        if not shutil.which("cdo"):
            return None
        command = Command([["cdo", "-s", "-f", "nc", OVER[over][1], self._field(kind), self.directory / "cdo.nc"]])
        return attempt("CDO", lambda: processes.once(command, self.options.timeout)[0])

    def _serial_peers(self, kind: str, over: str) -> dict[str, float | None]:
        if (kind, over) not in self.serial_times:
            self.serial_times[kind, over] = {"xarray": self._xarray(kind, over, 0)}
            if "NetCDF-4" in kind:
                self.serial_times[kind, over]["CDO"] = self._cdo(kind, over)
        return self.serial_times[kind, over]

    def _mean(self, kind: str, over: str, threads: int) -> Record:
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        words = [
            self.options.program,
            "mean",
            self._field(kind),
            "--select=t",
            f"--axis={OVER[over][0]}",
            f"-j{threads}",
        ]
        words += ["--device=cpu"] * (threads == 2)
        processes.verify(harness.run(words, self.options.timeout), first_mean(kind, over))
        words += ["--to=npy", "-o", "/dev/null"]
        times = processes.race({"splitred": Command([words])}, BUDGET, self.options.timeout)
        ours, peers = times["splitred"]["seconds"], dict(self._serial_peers(kind, over))
        peers["Dask"] = self._xarray(kind, over, threads)
        if "Zarr" not in kind:  # the NetCDF library lets in one thread at a time
            peers["Dask processes"] = self._xarray(kind, over, threads, "processes")
        best = min(filter(None, peers.values()), default=None)
        checks = [at_least("speed", best and best / ours, 2)]
        times |= {name: {"seconds": seconds, "runs": 1} for name, seconds in peers.items() if seconds}
        record = {"times": times, "missing": [name for name in peers if name not in times]}
        return record | {"checks": [*checks, at_most("MiB", processes.peak_heap(words), 512)]}

    def _beside_tensorstore(self, kind: str) -> Record:
        harness.need("tensorstore")
        words: Words = [self.options.program, "mean", self._field(kind), "--select=t", "--axis=time"]
        processes.verify(harness.run(words, self.options.timeout), first_mean(kind, "time"))
        words = [*words, "--to=npy", "-o", "/dev/null"]
        times = processes.race({"splitred": Command([words])}, BUDGET, self.options.timeout)
        peer: Words = [sys.executable, "-c", TENSORSTORE, self._field(kind) / "t", str(CORES)]
        theirs = float(harness.run(peer, self.options.timeout))
        check = at_least("speed", theirs / times["splitred"]["seconds"], TENSORSTORE_TARGETS[kind])
        return {"times": times | {"tensorstore": {"seconds": theirs, "runs": 1}}, "checks": [check]}

    def _many_chunks(self) -> Record:
        self._clear()
        row = fields.period()[0, 0, :1024]
        paths = {f"{count:,}": fields.small_chunks(self.directory / f"{count}.h5", count) for count in (10**4, 10**5)}
        means = {
            name: Command([[self.options.program, "mean", path]], float(exact_sum(row) / len(row)))
            for name, path in paths.items()
        }
        times = processes.race(means, BUDGET, self.options.timeout)
        few, many = (each["seconds"] for each in times.values())
        return {"times": times, "checks": [at_most("time", many / few, 11)]}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for kind in WRITERS:
            for over in OVER:
                for threads in (2, 16):
                    yield f"{kind}, {over}, {threads} threads", partial(self._mean, kind, over, threads)
            if kind in TENSORSTORE_TARGETS:
                yield f"{kind}, time, beside tensorstore", partial(self._beside_tensorstore, kind)
        yield "10 times the chunks", self._many_chunks


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--size", type=float, default=4, metavar="GIB", help="of the field, as f32")
    options = parser.parse_args()
    versions = {"CPU": harness.processor()} | {name: version(name) for name in ("xarray", "netCDF4", "zarr", "dask")}
    with harness.scratch(int((options.size + 1) * GIB)) as directory:
        return commands.run_rows(
            options, versions | {"a field of": f"{options.size:g} GiB"}, Rows(options, Path(directory))
        )


if __name__ == "__main__":
    sys.exit(main())
