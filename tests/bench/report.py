"""Sums up the benchmarks' results by kind of work, and draws their charts beside them, or on the page."""

import argparse
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean

import baseline
import chart
import kinds
from harness import Record, listing

LOSSES_NAMED = 5
DATA = {
    "normal": "normal f32",
    "rounded": "f32 to two decimals",
    "shuffled": "the same, shuffled",
    "bf16": "bf16 weights",
    "zeros": "90% zeros",
}
# The row and the rate that each bar shows.
INFLATE_BARS = {
    "splitred, gzip with the GPU": ("default", "splitred"),
    "splitred, gzip on 16 threads": ("cpu -j16", "splitred"),
    "rapidgzip, 16 threads": ("cpu -j16", "rapidgzip"),
    "splitred, zstd with the GPU": ("zstd default", "splitred"),
    "zstd -dc": ("zstd default", "zstd -dc"),
}

Speeds = dict[str, dict[str, float]]


def load(paths: Sequence[Path]) -> Record:
    """A row of a later file replaces the row of that name, so that part of a benchmark can be run again."""
    files = [json.loads(path.read_text()) for path in paths]
    machines = {(file["versions"].get("CPU"), file["versions"].get("GPU")) for file in files}
    if len(machines) > 1 or not all(file.get("verified", True) for file in files):
        raise SystemExit("report.py: the results must be verified, and from one kind of machine")
    return dict(files[-1], rows={row["name"]: row for file in files for row in file["rows"]})


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *rows))


def figures(speeds: Iterable[float]) -> list[str]:
    ordered = sorted(speeds)
    values = [geometric_mean(ordered), ordered[1:] and geometric_mean(ordered[:-1]), ordered[0], ordered[-1]]
    return [str(len(ordered)), *(chart.figure(value) if value else "" for value in values)]


def losses(speeds: Speeds) -> str:
    rows = sorted((speed, name) for kind in speeds.values() for name, speed in kind.items())
    lost = [f"`{name}` {chart.figure(speed)}" for speed, name in rows if speed < 1]
    if not lost:
        return "splitred is slower in none of these rows."
    return (
        f"splitred is slower in {len(lost)} of these {len(rows)} rows. The worst:\n"
        + ";\n".join(lost[:LOSSES_NAMED])
        + "."
    )


def inflate_chart(results: Record) -> str:
    groups: dict[str, dict[str, float]] = {}
    for kind, label in DATA.items():
        for name, (family, key) in INFLATE_BARS.items():
            if rate := results["rows"].get(f"{family} {kind}", {}).get("rates", {}).get(key):
                groups.setdefault(label, {})[name] = rate
    title = f"Whole command on one gzip stream or zstd frame, GB/s decoded; {results['versions']['GPU'] or 'no GPU'}"
    return chart.draw_groups(title, groups) if groups else ""


def section(name: str, results: Record, speeds: Speeds, charts: Path) -> str:
    """Also writes the chart."""
    machine = results["versions"].get("GPU") if name in ("kernels", "library") else results["versions"]["CPU"]
    drawing = inflate_chart(results) if name == "inflate" else ""
    title = f"Speed against the fastest peer; {machine}"
    (charts / f"{name}.svg").write_text(drawing or chart.draw_speeds(title, speeds))
    header = ["kind of work", "rows", "geometric mean", "without the best row", "least", "most"]
    summary = table(header, ([kind, *figures(rows.values())] for kind, rows in speeds.items()))
    setting = results["versions"] | {"seed": results.get("seed")}
    return "\n\n".join([f"{listing(setting)}.", summary, f"![The same rows as a chart]({name}.svg)", losses(speeds)])


def replace(page: Path, marker: str, text: str) -> None:
    start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    page.write_text(re.sub(f"{start}.*?{end}", lambda _: f"{start}\n{text}\n{end}", page.read_text(), flags=re.DOTALL))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "results", type=Path, help="a folder with NAME.json, and NAME2.json for rows that were run again"
    )
    parser.add_argument("--page", type=Path, help="replace the figures on this page, and the charts beside it")
    options = parser.parse_args()
    for name in kinds.KINDS:
        if not (paths := sorted(options.results.glob(f"{name}*.json"))):
            continue
        results = load(paths)
        rows = list(results["rows"].values())
        print(f"\n## {name}\n", *baseline.summary(rows), sep="\n")
        if speeds := kinds.speeds(name, rows):
            text = section(name, results, speeds, options.page.parent if options.page else options.results)
            print(text)
            if options.page:
                replace(options.page, name, text)


if __name__ == "__main__":
    main()
