"""Checks that includes go one way: down the layers of src/, and never in a circle."""

from __future__ import annotations

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder of src/ may include itself and those before it.
LAYERS = """base core/exact core/types core/ops core/keys core/plan core/device core/reduce core/select core/state
    core/cpu core/cuda library data/io data/codec data/array data/formats data/catalog query""".split()
# The data layer knows no op, so of the core it has only numbers, and the device that it may decode on.
FOR_DATA = ("src/core/exact/", "src/core/types/", "src/core/device/input_queue.h")
# A folder of arrays is a row of the table of formats, and lists its files through that table.
TABLE, FOLDER = Path("src/data/formats/formats"), Path("src/data/formats/array_folder")
ROOTS = [Path("src"), Path("kernels"), Path("cli")]


def includes(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)
    return [next(root / name for root in [path.parent, *ROOTS] if (root / name).exists()) for name in names]


def layer(path: Path) -> int:
    return next((i for i, name in enumerate(LAYERS) if path.is_relative_to(f"src/{name}")), -1)


def main() -> int:
    faults: list[str] = []
    modules: dict[Path, set[Path]] = {}  # x.c and x.h are one module
    for path in sorted(path for root in ROOTS for path in root.rglob("*.[ch]*")):
        text, module = path.read_text(), path.with_suffix("")
        modules.setdefault(module, set()).update({other.with_suffix("") for other in includes(path)} - {module})
        if path.parts[0] == "src":
            faults += [
                f"{path} includes {other}, of a higher layer" for other in includes(path) if layer(other) > layer(path)
            ]
        if path.is_relative_to("src/data"):
            of_core = [other for other in includes(path) if other.is_relative_to("src/core")]
            barred = [other for other in of_core if not str(other).startswith(FOR_DATA)]
            faults += [f"{path} includes {other}, of the core" for other in barred]
        if path.is_relative_to("src/core") and re.search(r'"[^"\n]*--[a-z]', text):
            faults.append(f"{path} names a flag; the core knows none")
        if path.is_relative_to("src/query/scan") and re.search(r"->source\b|\bsr_source", text):
            faults.append(f"{path} uses a source; the scan asks a reader")
    modules[TABLE].remove(FOLDER)
    try:
        TopologicalSorter(modules).prepare()
    except CycleError as error:
        faults.append("these include each other: " + ", ".join(map(str, error.args[1])))
    sys.stderr.writelines(fault + "\n" for fault in faults)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
