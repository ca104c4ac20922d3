"""Times whole splitred commands, on cached input, beside NumPy and the usual shell tools."""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import harness
import numpy as np
from command_rows import Rows
from harness import GIB, Record, Skipped


def measure(row: Callable[[], Record]) -> Record:
    start = time.perf_counter()
    try:
        return row() | {"wall": time.perf_counter() - start}
    except Skipped as reason:
        return {"skipped": str(reason)}


def columns(record: Record) -> list[str]:
    """Name, milliseconds, ratios and verdict."""
    if "times" not in record:
        return [record["name"], "", "", f"skipped: {record['skipped']}" if "skipped" in record else "FAILED"]
    times = ", ".join(f"{name} {each['seconds'] * 1e3:.1f}" for name, each in record["times"].items())
    times += "".join(f", {name} skipped" for name in record.get("missing", ()))
    return [record["name"], times, harness.show_checks(record["checks"]), harness.verdict(record["checks"])]


def run_rows(options: argparse.Namespace, versions: Record, rows: Iterable[tuple[str, Callable[[], Record]]]) -> int:
    """Gives the exit status."""
    records: list[Record] = []
    print(harness.listing(versions) + "; times in ms", flush=True)
    for name, row in rows:
        if re.search(options.k, name):
            records.append({"name": name} | (harness.attempt(name, partial(measure, row)) or {}))
            print(f"{name:38}", "  ".join(filter(None, columns(records[-1])[1:])), flush=True)
            harness.save(options.json, {"versions": versions, "rows": records})
    return int(any("times" not in record and "skipped" not in record for record in records))


def main() -> int:
    parser = harness.common_options(__doc__)
    parser.add_argument("--program", default=str(harness.BUILD / "splitred"), help="the splitred binary")
    parser.add_argument("--small", action="store_true", help="small inputs, to try the benchmark itself")
    parser.add_argument("--effort", type=float, default=1, metavar="X", help="spend X times as long on repeats")
    options = parser.parse_args()
    for name in ("SPLITRED_DEVICE", "SPLITRED_ISA"):
        os.environ.pop(name, None)
    os.environ["LC_ALL"] = "C"
    with harness.scratch(GIB if options.small else 17 * GIB) as directory:
        rows = Rows(options, Path(directory))
        versions = {"CPU": harness.processor(), "GPU": rows.gpu, "NumPy": np.__version__}
        return run_rows(options, versions, rows)


if __name__ == "__main__":
    sys.exit(main())
