"""Times splitred on gzip and zstd, beside rapidgzip, libdeflate, gzip, zstd and NumPy, in GB/s of decoded bytes."""

import argparse
import json
import os
import re
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

import baseline
import files
import frames
import harness
import numpy as np
import processes
import streams
from commands import measure
from files import MIB
from harness import CORES, GIB, Record, Skipped, Words, at_least, at_most
from processes import Command
from streams import Encoded, Input, Piece

CPU = "--device=cpu"
BUDGET = 1.0
SHORT = 16  # one or two threads get this many times less input
MEMBERS, NUMPY_MEMBERS = 1000, min(1000, 25 * CORES)
NUMPY_SUM = """import gzip, numpy, sys
x = numpy.frombuffer(gzip.open(sys.argv[1]).read(), {'f32': 'f4', 'i32': 'i4', 'bf16': 'u2'}[sys.argv[2]])
print(((x.astype('u4') << 16).view('f4') if sys.argv[2] == 'bf16' else x).sum())"""
NUMPY_LOOP = """import concurrent.futures, numpy, sys, threading, time
own, start = threading.local(), time.perf_counter()
def load(): own.file = numpy.load(sys.argv[1])
with concurrent.futures.ThreadPoolExecutor(int(sys.argv[3]), initializer=load) as pool:
    sums = list(pool.map(lambda number: own.file[f'a{number}'].sum(), range(int(sys.argv[2]))))
print(time.perf_counter() - start)"""
MEAN_TARGETS = {"card": 20, "default": 3, "zstd card": 40}

Rates = dict[str, float | None]  # None for a peer that is missing


def against(rates: Rates, peer: str, target: float) -> Record:
    ours, theirs = rates["splitred"], rates[peer]
    return {"rates": rates, "checks": [at_least(f"of {peer}", ours / theirs if ours and theirs else None, target)]}


class Rows:
    """Rows of one kind follow each other, and share its files and its peers' times."""

    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options, self.directory, self.size = options, directory, int(options.size * GIB)
        self.compared: list[Record] = []  # with the baseline, in the current row
        self.piece_size = max(MIB, min(64 * MIB, self.size // 16 // MIB * MIB))
        self.piece: Piece | None = None
        self.inputs: dict[str, Input] = {}
        self.remembered: dict[str, float] = {}
        self.encoded: dict[str, Encoded] = {}

    def _forget_inputs(self) -> None:
        for each in self.inputs.values() if not self.options.data else ():
            each.path.unlink()
        self.inputs.clear()

    @staticmethod
    def _warm(packed: Input) -> Input:
        files.warm(packed.path)
        return packed

    def _piece(self, kind: str) -> Piece:
        if not self.piece or self.piece.kind != kind:
            self._forget_inputs()
            self.piece = Piece(kind, self.piece_size)
        return self.piece

    def _input(self, kind: str, part: int = 1, codec: str = "gz") -> Input:
        """A note beside a file says that it is whole, and what it holds."""
        size = self.size // part
        path = (self.options.data or self.directory) / f"{kind}-{size}.{codec}"
        note = path.with_suffix(f".{codec}.json")
        if self.options.data and note.exists():
            return Input(path, *json.loads(note.read_text()))
        piece = self._piece(kind)
        if path.name not in self.inputs:
            packed = self.inputs[path.name] = self._warm((piece.stream if codec == "gz" else piece.frame)(path, size))
            note.write_text(json.dumps([packed.dtype, packed.size, packed.expected]))
        return self.inputs[path.name]

    def prepare(self) -> None:
        """The large inputs of the chosen rows."""
        self.options.data.mkdir(parents=True, exist_ok=True)
        names = [name for name, _ in self if re.search(self.options.k, name)]
        for kind in streams.DTYPES:
            if any(re.fullmatch(f"(card|default|cpu -j16) {kind}", name) for name in names):
                self._input(kind)
            if any(re.fullmatch(f"zstd [a-z]+ {kind}", name) for name in names):
                self._input(kind, 1, "zst")
                self._input(kind, SHORT, "zst")

    @staticmethod
    def _sum(program: str, packed: Input, *flags: str) -> Words:
        layout = ["--no-name"] if packed.path.suffix == ".npz" else ["--from=raw", f"--dtype={packed.dtype}"]
        return [program, "sum", packed.path, *layout, *flags]

    def _seconds(self, words: Words, expected: float | None = None) -> list[float]:
        seconds: list[float] = []
        while not seconds or sum(seconds) < BUDGET * self.options.effort:
            seconds.append(processes.once(Command([words], expected), self.options.timeout)[0])
        return seconds

    def _rate(self, packed: Input, words: Words) -> float:
        return packed.size / statistics.median(self._seconds(words)) / 1e9

    def _our_rate(self, packed: Input, run: Callable[[str], list[float]]) -> Rates:
        seconds, compared = baseline.take_turns(run, self.options.program, self.options.baseline)
        self.compared += compared
        return {"splitred": packed.size / statistics.median(seconds) / 1e9}

    def _ours(self, packed: Input, *flags: str) -> Rates:
        return self._our_rate(
            packed, lambda program: self._seconds(self._sum(program, packed, *flags), packed.expected)
        )

    def _rapidgzip(self, kind: str, packed: Input, threads: int) -> Rates:
        if not harness.version("rapidgzip") or not self.options.with_peers:
            return {"rapidgzip": None}
        key = f"{kind} {packed.size} {threads}"
        if key not in self.remembered:
            words: Words = [*streams.RAPIDGZIP, "-dcf", "--verify", f"-P{threads}", packed.path]
            self.remembered[key] = self._rate(packed, words)
        return {"rapidgzip": self.remembered[key]}

    def _profile(self, words: Words, expected: float) -> Record:
        path = self.directory / "profile.json"
        output = harness.run([*words, "--device=gpu", f"--profile={path}"], self.options.timeout)
        processes.verify(output, expected)
        return dict(json.loads(path.read_text()))

    @cached_property
    def gpu(self) -> str | None:
        """The card's name."""
        return harness.card(self.options.program)

    def _on_card(self, packed: Input) -> Rates:
        """An earlier release has only the keys of deflate, and decodes no zstd on the card."""
        is_zstd = packed.path.suffix == ".zst"
        size, seconds = ("decoded_on_gpu", "decode_seconds") if is_zstd else ("inflated_on_gpu", "inflate_seconds")

        def run(program: str) -> list[float]:
            profile = self._profile(self._sum(program, packed), packed.expected)
            if (share := profile[size] / packed.size) < 0.9:
                raise RuntimeError(f"the card decoded only {share:.0%}")
            return [profile[seconds] / share]

        if is_zstd:
            return {"splitred": packed.size / run(self.options.program)[0] / 1e9}
        return self._our_rate(packed, run)

    def _need_gpu(self) -> None:
        if not self.gpu:
            raise Skipped("no GPU")

    def _card(self, kind: str) -> Record:
        self._need_gpu()
        rates = self._on_card(self._input(kind))
        return {"rates": rates, "checks": [at_least("GB/s", rates["splitred"], 15)]}

    def _default(self, kind: str) -> Record:
        self._need_gpu()
        packed = self._input(kind)
        return against(self._ours(packed) | self._rapidgzip(kind, packed, CORES), "rapidgzip", 2)

    def _threads(self, kind: str, threads: int) -> Record:
        if threads > CORES:
            raise Skipped(f"only {CORES} cores")
        packed = self._input(kind, 1 if threads > 2 else SHORT)
        return against(self._ours(packed, CPU, f"-j{threads}") | self._rapidgzip(kind, packed, threads), "rapidgzip", 1)

    def _one_thread(self, kind: str) -> Record:
        packed = self._input(kind, 64)
        rates = self._ours(packed, CPU, "-j1") | dict.fromkeys(("libdeflate", "gzip -dc", "NumPy"))
        if self.options.with_peers:
            rates["gzip -dc"] = self._rate(packed, ["gzip", "-dc", packed.path])
            rates["NumPy"] = self._rate(packed, [sys.executable, "-c", NUMPY_SUM, packed.path, packed.dtype])
        if streams.has_libdeflate():
            seconds = statistics.median(streams.libdeflate_seconds(packed) for _ in range(3))
            rates["libdeflate"] = packed.size / seconds / 1e9
        return against(rates, "libdeflate", 0.9)

    def _encoder_rates(self, kind: str, encoder: str) -> Rates:
        if kind not in self.encoded:
            self.encoded[kind] = Encoded(kind, max(MIB, self.piece_size // 4))
        packed = self._warm(self.encoded[kind].stream(encoder, self.directory / "encoded.gz", min(self.size, GIB)))
        rates = {f"{label} on the CPU": rate for label, rate in self._ours(packed, CPU).items()}
        return rates | {
            f"{label} on the card": rate for label, rate in (self._on_card(packed) if self.gpu else {}).items()
        }

    def _encoder(self, kind: str, encoder: str) -> Record:
        rates, checks = self._encoder_rates(kind, encoder), []
        for device in ("CPU", "card") if self.gpu else ("CPU",):
            key, rate = f"{kind} {device}", rates[f"splitred on the {device}"] or 0
            if encoder == "zlib -6":
                self.remembered[key] = rate
            else:
                share = rate / self.remembered[key] if key in self.remembered else None
                checks.append(at_least(f"{device}, of zlib -6", share, 0.5))
        return {"rates": rates, "checks": checks}

    def _zstd_card(self, kind: str) -> Record:
        self._need_gpu()
        packed = self._input(kind, 1, "zst")
        with frames.without_checksum(packed.path):  # which the card would only wait for
            rates = self._on_card(packed)
        return {"rates": rates, "checks": [at_least("GB/s", rates["splitred"], 25)]}

    def _zstd_command(self, kind: str, target: float, *flags: str, has_checksum: bool = True) -> Record:
        if not flags:
            self._need_gpu()
        short, key = self._input(kind, SHORT, "zst"), f"zstd {kind} {has_checksum}"
        packed = short if flags else self._input(kind, 1, "zst")
        with ExitStack() as changes:
            for path in () if has_checksum else {short.path, packed.path}:
                changes.enter_context(frames.without_checksum(path))
            if key not in self.remembered and self.options.with_peers and shutil.which("zstd"):
                self.remembered[key] = self._rate(short, ["zstd", "-dc", short.path])
            return against(self._ours(packed, *flags) | {"zstd -dc": self.remembered.get(key)}, "zstd -dc", target)

    def _zstd_option(self, kind: str, option: str) -> Record:
        self._need_gpu()
        packed = self._piece(kind).many_frames(self.directory / "frames.zst", min(self.size, GIB), option)
        rates = self._on_card(packed)
        packed.path.unlink()
        rate = self.remembered[f"zstd {option}"] = rates["splitred"] or 0
        usual = self.remembered.get("zstd -3")
        return {"rates": rates, "checks": [at_least("of -3", usual and rate / usual, 0.5)] * (option != "-3")}

    def _archive(self) -> Record:
        self._forget_inputs()
        member_size = min(self.size // 2, 4 * GIB) // MEMBERS // 4 * 4
        packed = self._warm(streams.archive(self.directory / "members.npz", MEMBERS, member_size))
        rates = self._ours(packed) | {f"{label} on the CPU": rate for label, rate in self._ours(packed, CPU).items()}
        loop: Words = [sys.executable, "-c", NUMPY_LOOP, packed.path, str(NUMPY_MEMBERS), str(CORES)]
        rates["NumPy"] = NUMPY_MEMBERS * member_size / float(harness.run(loop, self.options.timeout)) / 1e9
        packed.path.unlink()
        return against(rates, "NumPy", 2)

    def _growth(self, kind: str, *flags: str) -> Record:
        if not flags:
            self._need_gpu()
        sizes, seconds, peaks = [], [], []
        for packed in (self._input(kind, 10), self._input(kind)):
            words = processes.with_peak(self._sum(self.options.program, packed, *(flags or ["--device=gpu"])))
            wall, output = processes.once(Command([words], packed.expected), self.options.timeout)
            sizes.append(packed.size)
            seconds.append(wall)
            peaks.append(int(output.split()[-1]) / 1024)
        rates = {"a tenth": sizes[0] / seconds[0] / 1e9, "all": sizes[1] / seconds[1] / 1e9}
        checks = [
            at_most("time", 10 * rates["a tenth"] / rates["all"], 11),
            at_most("memory", peaks[1] / peaks[0], 1.1),
        ]
        return {"rates": rates, "checks": [*checks, at_most("MiB", peaks[1], 1024)]}

    def __iter__(self) -> Iterator[tuple[str, Callable[[], Record]]]:
        for kind in streams.DTYPES:
            yield f"card {kind}", partial(self._card, kind)
            yield f"default {kind}", partial(self._default, kind)
            for threads in (16, 2):
                yield f"cpu -j{threads} {kind}", partial(self._threads, kind, threads)
            yield f"cpu -j1 {kind}", partial(self._one_thread, kind)
        yield "tenfold zeros on the CPU", partial(self._growth, "zeros", CPU)
        yield "tenfold zeros on the card", partial(self._growth, "zeros")
        for encoder in streams.ENCODERS:
            yield f"encoder {encoder} rounded", partial(self._encoder, "rounded", encoder)
        yield f"npz of {MEMBERS:,} members", self._archive
        for kind in streams.DTYPES:
            yield f"zstd card {kind}", partial(self._zstd_card, kind)
            yield f"zstd default {kind}", partial(self._zstd_command, kind, 6)
            yield f"zstd cpu {kind}", partial(self._zstd_command, kind, 1, CPU)
            yield f"zstd unchecked {kind}", partial(self._zstd_command, kind, 12, has_checksum=False)
        for option in frames.OPTIONS:
            yield f"zstd {option} rounded", partial(self._zstd_option, "rounded", option)


def means(records: list[Record]) -> Iterator[Record]:
    """Over the kinds, where all were measured."""
    for family, target in MEAN_TARGETS.items():
        checks = [row["checks"][0] for row in records if row["name"].startswith(f"{family} ") and "checks" in row]
        if len(checks) == len(streams.DTYPES) and all(check["value"] for check in checks):
            mean = statistics.geometric_mean(check["value"] for check in checks)
            yield {
                "name": f"{family}, geometric mean",
                "rates": {},
                "checks": [at_least(checks[0]["what"], mean, target)],
            }


def columns(record: Record) -> list[str]:
    """Name, rates, ratios and verdict."""
    if "rates" not in record:
        return [record["name"], "", "", f"skipped: {record['skipped']}" if "skipped" in record else "FAILED"]
    rates = ", ".join(f"{name} {f'{rate:.3g}' if rate else 'skipped'}" for name, rate in record["rates"].items())
    return [record["name"], rates, harness.show_checks(record["checks"]), harness.verdict(record["checks"])]


def parse_options() -> argparse.Namespace:
    parser = harness.common_options(__doc__)
    harness.add_builds(parser)
    parser.add_argument("--size", type=float, default=8, metavar="GIB", help="of the largest stream, decoded")
    parser.add_argument("--effort", type=float, default=1, metavar="X", help="spend X times as long on repeats")
    parser.add_argument("--no-peers", dest="with_peers", action="store_false", help="skip the other programs")
    harness.add_data(parser)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    os.environ.pop("SPLITRED_DEVICE", None)
    records: list[Record] = []
    with harness.scratch(int(1.3 * options.size * GIB)) as directory:
        rows = Rows(options, Path(directory))
        if options.prepare:
            rows.prepare()
            return 0
        versions = {
            "CPU": harness.processor(),
            "GPU": rows.gpu,
            "NumPy": np.__version__,
            "rapidgzip": harness.version("rapidgzip"),
        }
        print(harness.listing(versions) + "; GB/s of decoded bytes", flush=True)

        def add(record: Record) -> None:
            records.append(record)
            print(
                f"{record['name']:27}", "  ".join(filter(None, columns(record)[1:])) + baseline.show(record), flush=True
            )
            harness.save(options.json, {"versions": versions, "bytes": rows.size, "rows": records})

        for name, row in rows:
            if re.search(options.k, name):
                rows.compared = []
                add({"name": name, "baseline": rows.compared} | (harness.attempt(name, partial(measure, row)) or {}))
        for record in list(means(records)):
            add(record)
    print(*baseline.summary(records), sep="\n")
    has_failed = any("rates" not in record and "skipped" not in record for record in records)
    return int(has_failed or bool(baseline.slower(records)))


if __name__ == "__main__":
    sys.exit(main())
