"""Times comparisons and averages of whole models, cached, beside PyTorch, and listings of many tensors."""

import argparse
import importlib.util
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import commands
import harness
import models
import numpy as np
import processes
from harness import GIB, Mismatch, Record, Skipped, Words, at_least, at_most, version
from processes import Command

TENSORS = 300
BUDGET = 1
RENAME = r"s/^model\.layers\.([0-9]+)/blk.\1/"


def has(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


class Rows:
    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory = options, directory / "input"
        self.rows = max(1, int(options.size * GIB) // 2 // TENSORS // models.ROW)
        self.made: dict[str, Path] = {}

    def _clear(self) -> None:
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir()
        self.made = {}

    def _write(self, kind: str, count: int, rows: int, row: int = models.ROW) -> Path:
        names, path = models.names(count), self.directory / str(count)
        if kind in models.BLOCKS:
            return models.gguf(path.with_suffix(".gguf"), names, kind, (rows, row))
        if kind == ".pt" and not has("torch"):
            raise Skipped("no PyTorch")
        return (models.torch_file if kind == ".pt" else models.sharded)(path, names, models.weights(rows)[:, :row])

    def _peer(self, *job: str | Path) -> list[float]:
        words: Words = [sys.executable, Path(__file__).with_name("model_peers.py"), *job]
        return [float(word) for word in harness.run(words, self.options.timeout).split()]

    def _against_torch(self, words: Words, peer: list[float] | None, target: float) -> Record:
        times = processes.race({"splitred": Command([words])}, BUDGET, self.options.timeout)
        if peer:
            times["torch"] = {"seconds": peer[0], "runs": 1}
        speed = peer[0] / times["splitred"]["seconds"] if peer else None
        return {"times": times, "checks": [at_least("speed", speed, target)]}

    def _diff(self, kind: str) -> Record:
        """The models are twice as large as the others. No count is negative, so the test only makes the status 0."""
        if not Path("/dev/nvidiactl").exists():
            raise Skipped("no GPU")
        names, rows, path = models.names(TENSORS), 2 * self.rows, self.directory / "converted"
        if "reference" not in self.made:
            self._clear()
            self.made["reference"] = models.sharded(self.directory / "reference", names, models.weights(rows))
        shutil.rmtree(path, ignore_errors=True)
        if kind in models.BLOCKS:
            path = models.gguf(path.with_suffix(".gguf"), names, kind, (rows, models.ROW))
        else:
            models.sharded(path, names, models.weights(rows, 2) if kind == "bf16" else models.scaled_fp8(rows))
        words = [self.options.program, "diff", "--all", path, self.made["reference"], "--fail-if=count<0"]
        lines = [line.split("\t")[1:] for line in harness.run(words, self.options.timeout).splitlines()]
        peer = self._peer("diff", path, self.made["reference"]) if has("torch") else None
        if lines != [lines[0]] * TENSORS or (peer and peer[1] != int(lines[0][1])):
            raise Mismatch(f"got {lines[0]} for {peer}")
        return self._against_torch(words, peer, 4)

    def _average(self) -> Record:
        self._clear()
        names, output = models.names(TENSORS), self.directory / "mean.safetensors"
        weights = [models.weights(self.rows, seed) for seed in range(3)]
        folders = [models.sharded(self.directory / str(i), names, bits) for i, bits in enumerate(weights)]
        peer = self._peer("average", output, "2", *folders) if has("torch") else None
        words = [self.options.program, "mean", *folders, "--stack", "--axis=0", "--out-dtype=bf16", "-j2", "-o", output]
        record = self._against_torch(words, peer, 2)
        record["checks"].append(at_most("MiB", processes.peak_heap(words), 512))
        got = np.memmap(output, "u1", "r")[-weights[0].nbytes :].view("u2")
        if not np.array_equal(got, models.mean_as_bf16(weights).ravel()):
            raise Mismatch("the last tensor is not the mean")
        return record

    def _listing(self, kind: str, *flags: str) -> Record:
        self._clear()
        few = self.options.tensors // 10
        paths = {f"{count:,}": self._write(kind, count, 1, 32) for count in (few, 10 * few)}
        listings = {
            count: Command([[self.options.program, *(("diff", path) if flags else ("info",)), path, *flags]])
            for count, path in paths.items()
        }
        times = processes.race(listings, BUDGET / 2, self.options.timeout)
        short, long = (each["seconds"] for each in times.values())
        return {"times": times, "checks": [at_most("time", long / short, 11)]}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for kind in ("folder", ".pt", "Q8_0"):
            yield f"info of {kind}, 10 times the tensors", partial(self._listing, kind)
        yield "diff --rename, 10 times the tensors", partial(self._listing, "folder", f"--rename={RENAME}")
        for kind in ("bf16", "scaled fp8", "Q4_K"):
            yield f"diff --all, {kind} against bf16", partial(self._diff, kind)
        yield "average of 3, 2 threads", self._average


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--size", type=float, default=4, metavar="GIB", help="of a model, as bf16")
    parser.add_argument("--tensors", type=int, default=100_000, metavar="N", help="the most that `info` lists")
    options = parser.parse_args()
    versions = {"CPU": harness.processor(), "NumPy": np.__version__, "PyTorch": version("torch")}
    versions |= {"models of": f"{options.size:g} GiB as bf16, in {TENSORS} tensors"}
    with harness.scratch(int((5 * options.size + 1) * GIB)) as directory:
        return commands.run_rows(options, versions, Rows(options, Path(directory)))


if __name__ == "__main__":
    sys.exit(main())
