"""Prints the results of one state as `splitred merge -H` does, following splitred-state(5) and sharing no code."""

from __future__ import annotations

import io
import math
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

SUMS = {"sum": "sum mean var std", "asum": "asum", "sumsq": "sumsq norm var std", "dot": "dot"}
PAIR_SUMS = {
    "x": "cov corr",
    "y": "cov corr",
    "xx": "corr cosine",
    "yy": "corr cosine reldist",
    "xy": "cov corr cosine",
    "gaps": "dist reldist",
}
WEIGHTED_SUMS = {"w": "mean var std", "sum": "sum mean var std", "sumsq": "var std"}
PAIRED = "dot cov corr cosine dist reldist maxdiff".split()
ROUNDED = "norm mean var std cov corr cosine dist reldist".split()
EXTREMES = {"min": "min argmin", "max": "max argmax", "absmin": "absmin", "absmax": "absmax"}
INFINITIES = [0.0, math.inf, -math.inf, math.nan]


class State(io.BytesIO):
    full = False
    weighted = False

    def count(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.count()

    def signed(self) -> int:
        count = self.count()
        return -(count + 1) // 2 if count % 2 else count // 2

    def text(self) -> str:
        return self.read(self.count()).decode()

    def fields(self) -> defaultdict[int, State]:
        """Those of the next content, by their tags. One that is left out reads as zeros."""
        content = State(self.read(self.count()))
        found: defaultdict[int, State] = defaultdict(lambda: State(bytes(2)))
        while content.tell() < len(content.getvalue()):
            tag = content.count()
            found[tag] = State(content.read(content.count()))
        return found

    def exact(self) -> Fraction | float | None:
        head = self.count()
        if head <= 4:
            return [0.0, -0.0, math.inf, -math.inf, None][head]
        scale = Fraction(2) ** self.signed()
        return scale * int.from_bytes(self.read(head // 2 - 2), "little") * (-1 if head % 2 else 1)


def read_cell(state: State, ops: list[str], size: int, skips: bool) -> dict[str, Any]:
    """The value of each op that a field gives directly."""

    def needed(by: str) -> bool:
        return any(op in ops for op in by.split())

    missing, flags = divmod(state.count(), 256)
    pair_flags, flags = divmod(flags, 32)
    counts = needed("count nans" if state.weighted else "mean rms var std count nans")
    left_out = state.count() if counts and state.full else 0
    cell: dict[str, Any] = {"nans": state.count() if counts else 0, "odd": pair_flags}
    cell["count"] = cell["w"] = size - left_out - cell["nans"] * skips
    if needed("infs nonzero"):
        cell["infs"], cell["nonzero"] = state.count(), state.count()
    cell.update({field: state.count() for field, by in (("pairs", "cov corr"), ("differ", "differ")) if needed(by)})
    for field in (field for field, by in (WEIGHTED_SUMS if state.weighted else SUMS).items() if needed(by)):
        bits = flags >> 2 if field == "dot" else flags & 3
        if flags == 16:
            cell[field] = math.nan
        elif bits:
            cell[field] = INFINITIES[bits] if field in ("sum", "dot") else 1.0 if field == "w" else math.inf
        else:
            cell[field] = Fraction(state.exact() or 0)
        if missing & 2:
            cell[field] = math.nan
    cell.update({field: Fraction(state.exact() or 0) for field, by in PAIR_SUMS.items() if needed(by)})
    for field in (field for field, by in EXTREMES.items() if needed(by)):
        value = math.nan if flags == 16 else state.exact()
        cell[field] = value if value is not None else 0.0 if field == "absmax" else math.nan
        if "arg" + field in ops:
            cell["arg" + field] = -1 if value is None else state.count()
    if needed("maxdiff argdiff"):
        first = math.nan if pair_flags & 2 else math.inf if pair_flags & 4 else state.exact()
        rest = [] if first is None or pair_flags & 6 else [state.exact(), state.exact()]
        cell["maxdiff"] = sum(Fraction(term or 0) for term in [first, *rest]) if rest else first or 0.0
        cell["argdiff"] = state.count() if first is not None and "argdiff" in ops else -1
    if needed("ulps"):
        cell["ulps"] = math.nan if pair_flags & 2 else int(state.exact() or 0)
    return cell


def comparison(cell: dict[str, Any], op: str) -> Any:
    if op.endswith("dist"):
        if cell["odd"] & 6:
            return math.nan if cell["odd"] & 2 else math.inf
        below = cell["yy"] if op == "reldist" else 1
        return root(cell["gaps"] / below) if below else math.inf if cell["gaps"] else 0.0

    def moment(a: str, b: str) -> Any:
        return cell[a + b] if op == "cosine" else cell["pairs"] * cell[a + b] - cell[a] * cell[b]

    top, below = moment("x", "y"), cell["pairs"] ** 4 if op == "cov" else moment("x", "x") * moment("y", "y")
    return math.nan if cell["odd"] or not below else root(top**2 / below) * (-1 if top < 0 else 1)


def root(x: Fraction | float) -> Fraction | float:
    """Close enough to round as the root does: cut far below any double, and made odd if it is not exact."""
    if isinstance(x, float):
        return x
    scaled = x * 4**1200
    whole = math.isqrt(int(scaled))
    return Fraction(2 * whole + (whole * whole != scaled), 2**1201)


def result(cell: dict[str, Any], op: str) -> Any:
    n = cell["w"]
    if op in PAIRED and op in ROUNDED:
        return comparison(cell, op)
    if op == "mean":
        return cell["sum"] / n if n else math.nan
    if op == "var":
        return cell["sumsq"] / n - (cell["sum"] / n) ** 2 if n and isinstance(cell["sum"], Fraction) else math.nan
    if op in ("norm", "std"):
        return root(result(cell, "sumsq" if op == "norm" else "var"))
    return cell[op]


def spell(value: Any, whole: bool) -> str:
    if isinstance(value, int) or (whole and math.isfinite(value)):
        return str(int(value))
    try:
        return repr(float(value)).removesuffix(".0")
    except OverflowError:
        return "inf" if value > 0 else "-inf"


def array_lines(state: State, tag: int, ops: list[str], skips: bool, held: list[Fraction]) -> Iterator[str]:
    """An old format has the parts of a header in a row, and version 3 each in a field."""
    part = state.fields() if tag == 5 else defaultdict(lambda: state)
    label = part[1].text()
    if tag == 2:
        state.text()
    dtype, y_dtype = part[5].text(), part[7].text()
    dtype += part[9].text() if state.weighted else ""
    part[11].exact()
    shape = [part[13].count() for _ in range(part[13].count())]
    if held:
        shape[0] = sum(int(end * shape[0]) - int(first * shape[0]) for first, end in zip(held[::2], held[1::2]))
    reduced, key_type = part[13].count(), part[15].text()
    cells = math.prod(length for axis, length in enumerate(shape) if not reduced >> axis & 1)
    size = math.prod(length for axis, length in enumerate(shape) if reduced >> axis & 1)
    whole = [op not in ROUNDED and "f" not in dtype + y_dtype * (op in PAIRED) for op in ops]
    for _ in range(part[17].count() if key_type else 1):
        start = [label]
        if key_type:
            key = state.text() if key_type == "text" else state.signed() if key_type[0] == "i" else state.count()
            start, size = [label, str(key)], state.count()
        for _ in range(cells):
            cell = read_cell(state, ops, size, skips)
            yield "\t".join(start + [spell(result(cell, op), is_whole) for op, is_whole in zip(ops, whole)])


def main(path: str) -> None:
    with open(path, "rb") as file:
        data = file.read()
    state = State(data[:-4])
    assert state.read(12) == b"\x89SRD\r\n\x1a\n" + bytes([data[8], 0, 0, 0])
    assert zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
    job = state.fields() if data[8] == 3 and state.count() == 1 else defaultdict(lambda: state)
    ops, options = job[1].text().split(","), job[3].count()
    state.full, state.weighted = data[8] == 2 or bool(options & 32), bool(options & 8)
    if data[8] == 2:
        state.exact(), state.exact(), state.text()
    shards = job[11].count()
    held = [Fraction(job[11].count(), shards) for _ in range(2 * job[11].count())]
    while tag := state.count():
        if tag == 3:
            state.fields()
            continue
        for line in array_lines(state, tag, ops, bool(options & 1), held):
            print(line)
    assert not state.read()


if __name__ == "__main__":
    main(sys.argv[1])
