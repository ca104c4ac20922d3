"""What the benchmarks share: options, scratch space, running a command, targets and the results file."""

import argparse
import importlib.metadata
import json
import os
import shutil
import statistics
import struct
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

BUILD = Path(__file__).resolve().parents[2] / "build"
GIB = 1 << 30
CORES = len(os.sched_getaffinity(0))
NPY_HEADER_BYTES = 128

T = TypeVar("T")
Record = dict[str, Any]
Words = Sequence[str | Path]


class Mismatch(Exception):
    """A result is wrong, so its time means nothing."""


class Skipped(Exception):
    """This machine lacks what the row needs."""


def common_options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("-k", default="", metavar="REGEX", help="only rows whose name matches")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here, after every row")
    parser.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="limit for one process")
    return parser


def add_builds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--program", default=str(BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--baseline", metavar="PROGRAM", help="an earlier build, which is timed in turns with it")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="keep large inputs here, for later runs")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs in --data; this needs no GPU")


def scratch(needed: int) -> "tempfile.TemporaryDirectory[str]":
    """A directory in memory if there is room, else in $TMPDIR, where the page cache holds the files."""
    in_memory = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > needed
    return tempfile.TemporaryDirectory(prefix="splitred-bench-", dir="/dev/shm" if in_memory else None)


def npy_header(code: str, shape: Sequence[int]) -> bytes:
    """Of one length for every shape, so that a file can be reshaped in place."""
    text = repr({"descr": code, "fortran_order": False, "shape": tuple(shape)}).ljust(NPY_HEADER_BYTES - 11) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode()


def run(words: Words, timeout: float) -> str:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout, check=False)
    if done.returncode:
        raise RuntimeError(f"status {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def card(program: str) -> str | None:
    """The name of the GPU that the program finds."""
    with tempfile.TemporaryDirectory() as directory:
        numbers, profile = Path(directory, "one.txt"), Path(directory, "profile.json")
        numbers.write_text("1\n")
        try:
            run([program, "sum", numbers, "--device=gpu", f"--profile={profile}"], 60)
        except RuntimeError:
            return None
        return str(json.loads(profile.read_text())["device_name"])


def attempt(what: str, action: Callable[[], T]) -> T | None:
    """A row, a peer or a program fails alone."""
    try:
        return action()
    except Exception as error:  # noqa: BLE001
        print(" ".join(f"! {what}: {type(error).__name__}: {error}".split())[:200], flush=True)
        return None


def spread(seconds: Sequence[float]) -> float:
    """The range as a share of the median."""
    return (max(seconds) - min(seconds)) / statistics.median(seconds)


def at_least(what: str, value: float | None, target: float) -> Record:
    return {"what": what, "value": value, "target": f">= {target:g}", "met": None if value is None else value >= target}


def at_most(what: str, value: float, target: float) -> Record:
    return {"what": what, "value": value, "target": f"<= {target:g}", "met": value <= target}


def show_checks(checks: Sequence[Record]) -> str:
    values = ["?" if check["value"] is None else f"{check['value']:.3g}" for check in checks]
    return ", ".join(
        f"{check['what']} {value} ({check['target']})" for check, value in zip(checks, values, strict=True)
    )


def verdict(checks: Sequence[Record]) -> str:
    """A check whose `met` is None lacks the measurement that it compares with."""
    met = [check["met"] for check in checks]
    return "MISS" if False in met else "?" if None in met else "met" if met else ""


def processor() -> str:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    return f"{names[0].partition(':')[2].strip() if names else os.uname().machine}, {CORES} cores"


def version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def need(package: str) -> None:
    if not version(package):
        raise Skipped(f"no {package}")


def listing(versions: Record) -> str:
    return "; ".join(f"{name} {version}" for name, version in versions.items() if version)


def save(path: Path | None, results: Record) -> None:
    if path:
        path.write_text(json.dumps(results) + "\n")
