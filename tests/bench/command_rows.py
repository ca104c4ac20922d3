"""The rows of the command benchmark. Each gives its times, and its ratios with their targets."""

import argparse
import json
import shutil
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import harness
import numpy as np
import processes
from files import MIB, Files, block, exact, exact_of_file
from harness import GIB, Record, Skipped, Words, at_least, at_most
from processes import Command, summary

BUDGET = 1.5
AUTO_BUDGET = 0.4
ROW_LENGTH = 1024
CPU = "--device=cpu"
GPU = "--device=gpu"
NUMPY_BATCH = "import numpy, sys; print(*(a.sum() for a in numpy.load(sys.argv[1]).values()))"

Times = dict[str, Record]


def ratio(times: Times, slow: str, fast: str) -> float:
    return float(times[slow]["seconds"] / times[fast]["seconds"])


def speedup(times: Times, target: float) -> Record:
    """Against the fastest of the others."""
    best = min(ratio(times, name, "splitred") for name in times if name != "splitred")
    return {"times": times, "checks": [at_least("speed", best, target)]}


def size_name(size: int) -> str:
    unit, name = next(pair for pair in ((GIB, "GiB"), (MIB, "MiB"), (1024, "KiB")) if size >= pair[0])
    return f"{size / unit:.3g} {name}"


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.program, self.files = options, options.program, Files(directory)
        self.profile = directory / "profile.json"
        self.numpy_times: dict[tuple[str, str, int | None], Record] = {}

    def _scaled(self, size: int) -> int:
        return max(MIB, size // 128) if self.options.small and size > MIB else size

    def _race(self, commands: dict[str, Command], budget: float = BUDGET) -> Times:
        return processes.race(commands, budget * self.options.effort, self.options.timeout)

    def _profiled(self, words: Words, expected: float) -> Record:
        processes.verify(harness.run([*words, f"--profile={self.profile}"], self.options.timeout), expected)
        return dict(json.loads(self.profile.read_text()))

    @cached_property
    def gpu(self) -> str | None:
        """The card's name."""
        return harness.card(self.program)

    def _need_gpu(self) -> None:
        if not self.gpu:
            raise Skipped("no GPU")

    def _on_file(self, op: str, dtype: str, size: int, *flags: str) -> Command:
        words = [self.program, op, self.files.raw(dtype, size), "--dtype", dtype, *flags]
        return Command([words], exact_of_file(op, dtype, size))

    def _large_file_on_gpu(self, size: int) -> Record:
        self._need_gpu()
        driver: Words = [sys.executable, "-S", Path(__file__).with_name("driver.py")]
        commands = {mode: Command([[*driver, mode]]) for mode in ("idle", "start")}
        measured = self._race(commands | {"splitred": self._on_file("sum", "f32", size, GPU)})
        start = measured["start"]["seconds"] - measured["idle"]["seconds"]
        copy = size / float(harness.run([*driver, "copy"], self.options.timeout))
        times = {"splitred": measured["splitred"], "driver": {"seconds": start}, "copy": {"seconds": copy}}
        return {"times": times, "checks": [at_most("time", times["splitred"]["seconds"] / (start + copy), 1.5)]}

    def _auto(self, op: str, dtype: str, size: int, threads: int) -> Record:
        self._need_gpu()
        # Or the first device would pay for the first reading of new pages.
        processes.once(self._on_file("sum", dtype, size, CPU), self.options.timeout)
        command = partial(self._on_file, op, dtype, size, f"-j{threads}")
        times = self._race({device: command(f"--device={device}") for device in ("auto", "cpu", "gpu")}, AUTO_BUDGET)
        slowdown = max(ratio(times, "auto", device) for device in ("cpu", "gpu"))
        return {"times": times, "checks": [at_most("time", slowdown, 1.15)]}

    def _in_numpy(self, ops: str, dtype: str, axis: int | None, size: int) -> Record:
        """Timed once for both instruction sets: NumPy always takes the best."""
        if (ops, dtype, axis) not in self.numpy_times:
            x = np.tile(block(dtype), size // MIB).reshape(-1, ROW_LENGTH)
            seconds = timeit.repeat(lambda: [getattr(x, op)(axis=axis) for op in ops.split(",")], number=1, repeat=5)
            self.numpy_times[ops, dtype, axis] = summary(seconds)
        return self.numpy_times[ops, dtype, axis]

    def _one_thread(self, ops: str, dtype: str, axis: int | None, isa: str) -> Record:
        size, matrix = self._scaled(256 * MIB), block(dtype).reshape(-1, ROW_LENGTH)
        first_cell: dict[int | None, Any] = {None: matrix.ravel(), 0: matrix[:, 0], 1: matrix[0]}
        expected = exact(ops.partition(",")[0], first_cell[axis], 1 if axis == 1 else size // MIB)
        words = ["env", f"SPLITRED_ISA={isa}", self.program, ops, self.files.raw(dtype, size), "--dtype", dtype, CPU]
        words += ["-j1", "--chunk=4G", "--repeat=6", f"--shape=-1,{ROW_LENGTH}"]
        profile = self._profiled(words if axis is None else [*words, f"--axis={axis}"], expected)
        if isa not in profile["device_name"]:
            raise Skipped(f"no {isa}")
        times = {"splitred": summary(profile["reduce_seconds"][1:]), "NumPy": self._in_numpy(ops, dtype, axis, size)}
        return speedup(times, 0.9 if ops == "sum" else 3)

    def _order(self, job: str, peer: Callable[[Any], object], target: float, size: int) -> Record:
        """The whole command on one thread, against NumPy's call alone."""
        words = [self.program, *job.split(), self.files.raw("f32", size), "--dtype=f32", CPU, "-j1"]
        x = np.tile(block("f32"), size // MIB)
        numpy = summary(timeit.repeat(partial(peer, x), number=1, repeat=2))
        return speedup(self._race({"splitred": Command([words])}) | {"NumPy": numpy}, target)

    def _text_median(self, lines: int) -> Record:
        if not shutil.which("datamash"):
            raise Skipped("no datamash")
        path, _ = self.files.text(lines)
        datamash = Command([["sh", "-c", 'exec datamash median 1 <"$0"', path]])
        return speedup(
            self._race({"splitred": Command([[self.program, "median", path, "-j1"]]), "datamash": datamash}), 5
        )

    def _large_median(self, size: int) -> Record:
        """Repeating a block of an even length keeps its median."""
        words = [self.program, "median", self.files.raw("f32", size), "--dtype=f32", CPU]
        times = self._race({"splitred": Command([words], float(np.median(block("f32").astype("f8"))))})
        return {"times": times, "checks": [at_most("MiB", processes.peak_heap(words), 512)]}

    def _order_rows(self, lines: int) -> Iterator[tuple[str, Callable[[], Record]]]:
        size = self._scaled(256 * MIB)
        rows = "median --to=raw --shape"
        jobs: list[tuple[str, str, Callable[[Any], object], float]] = [
            ("percentiles", "p50,p99,p99.9", lambda x: np.percentile(x, [50, 99, 99.9]), 3),
            ("median rows 32", f"{rows}=-1,32 --axis=1", lambda x: np.median(x.reshape(-1, 32), 1), 1),
            ("median rows 1024", f"{rows}=-1,1024 --axis=1", lambda x: np.median(x.reshape(-1, 1024), 1), 1),
            (
                "median columns 256",
                f"{rows}=256,{size // 1024} --axis=0",
                lambda x: np.median(x.reshape(256, -1), 0),
                1,
            ),
            ("hist 200", "hist --bins=200", lambda x: np.histogram(x, 200), 3),
        ]
        for name, job, peer, target in jobs:
            yield f"order {name}", partial(self._order, job, peer, target, size)
        yield f"order text {lines:,} lines", partial(self._text_median, lines)
        large = self._scaled(16 * GIB)
        yield f"order memory {size_name(large)}", partial(self._large_median, large)

    def _pipe(self, size: int) -> Record:
        cat: Words = ["cat", self.files.raw("f32", size)]
        ours = Command([cat, [self.program, "sum", "--dtype=f32"]], exact_of_file("sum", "f32", size))
        return speedup(self._race({"splitred": ours, "cat": Command([cat, ["cat"]])}), 0.9)

    def _compressed(self, write: Callable[[int], Path], size: int) -> Record:
        path = write(size)
        ours = Command([[self.program, "sum", path, "--dtype=f32", "-j1"]], exact_of_file("sum", "f32", size))
        return speedup(self._race({"splitred": ours, "gzip -dc": Command([["gzip", "-dc", path]])}), 1)

    def _text(self, lines: int) -> Record:
        path, expected = self.files.text(lines)
        others = {
            "datamash": Command([["sh", "-c", 'exec datamash sum 1 <"$0"', path]]),
            "mawk": Command([["mawk", "{ s += $1 } END { print s }", path]]),
        }
        found = {name: command for name, command in others.items() if shutil.which(name)}
        if not found:
            raise Skipped("neither datamash nor mawk")
        return speedup(self._race({"splitred": Command([[self.program, "sum", path, "-j1"]], expected)} | found), 4)

    def _tiny(self) -> Record:
        """Both outputs are read, so that both sides pay for the same pipes."""
        ours, cat = Command([["seq", "10"], [self.program, "sum"]], 55), Command([["seq", "10"], ["cat"]], 1)
        times = self._race({"splitred": ours, "cat": cat})
        return {"times": times, "checks": [at_most("time", ratio(times, "splitred", "cat"), 3)]}

    def _batch(self, arrays: int) -> Record:
        path, expected = self.files.batch(arrays, 1000)
        words = [self.program, "sum", path, "--no-name"]
        numpy = Command([[sys.executable, "-c", NUMPY_BATCH, path]])
        times = self._race({"splitred": Command([words], expected), "NumPy": numpy}, AUTO_BUDGET)
        launches = self._profiled([*words, GPU if self.gpu else CPU], expected)["launches"]
        return {"times": times, "checks": [at_most("launches", launches, 10)]}

    def _growing_file(self, size: int) -> Record:
        times: Times = {}
        for factor in (1, 10):
            times |= self._race({f"x{factor}": self._on_file("sum", "f32", factor * size)})
        return {"times": times, "checks": [at_most("time", ratio(times, "x10", "x1"), 11)]}

    def _growing_pipe(self, piece: int) -> Record:
        path, times, peaks = self.files.raw("f32", piece), {}, []
        reader = processes.with_peak([self.program, "sum", "--dtype=f32", CPU])
        for name, pieces in (("x1", 10), ("x10", 100)):
            command = Command([["cat", *[path] * pieces], reader], exact_of_file("sum", "f32", piece * pieces))
            seconds, output = processes.once(command, self.options.timeout)
            times[name] = summary([seconds])
            peaks.append(int(output.split()[-1]) / 1024)
        checks = [at_most("time", ratio(times, "x10", "x1"), 11), at_most("memory", peaks[1] / peaks[0], 1.1)]
        return {"times": times, "checks": [*checks, at_most("MiB", peaks[1], 256)]}

    def _of_dtype(self, dtype: str, auto_op: str) -> Iterator[tuple[str, Callable[[], Record]]]:
        for ops in ("sum", "mean,std"):
            for shape, axis in (("whole", None), ("rows", 1), ("columns", 0)):
                for isa in ("avx2", "avx512"):
                    yield f"thread {ops} {dtype} {shape} {isa}", partial(self._one_thread, ops, dtype, axis, isa)
        for size in map(self._scaled, (1024, 16 * MIB, GIB, 4 * GIB, 16 * GIB)):
            for threads in (2, 16):
                name = f"auto {auto_op} {dtype} {size_name(size)} -j{threads}"
                yield name, partial(self._auto, auto_op, dtype, size, threads)

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        large, piped, packed, tenth, piece = (self._scaled(size * MIB) for size in (4096, 1024, 128, 384, 164))
        piece = piece // MIB * MIB
        lines, arrays = (200_000, 100) if self.options.small else (10_000_000, 10_000)
        yield f"tenfold file to {size_name(10 * tenth)}", partial(self._growing_file, tenth)
        yield f"file {size_name(large)} on the GPU", partial(self._large_file_on_gpu, large)
        yield f"pipe {size_name(piped)}", partial(self._pipe, piped)
        yield f"tenfold pipe to {size_name(100 * piece)}", partial(self._growing_pipe, piece)
        yield f"gzip {size_name(packed)}", partial(self._compressed, self.files.gzip, packed)
        yield f"BGZF {size_name(packed)}", partial(self._compressed, self.files.bgzf, packed)
        yield f"text {lines:,} lines", partial(self._text, lines)
        yield from self._order_rows(lines)
        yield "seq 10", self._tiny
        yield f"batch {arrays:,} arrays", partial(self._batch, arrays)
        yield from self._of_dtype("f32", "sum")
        yield from self._of_dtype("f64", "var")
