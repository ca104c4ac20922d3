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
from harness import GIB, Record, listing

LOSSES_NAMED = 5
# The summaries that come from a benchmark of another name.
SOURCES = {"zstd": "inflate"}
# The front page's chart has this row of inflate.py, and then fixed commands, by the start of their names.
HEADLINE_FRAME = "zstd default rounded"
HEADLINES = {
    "rounded.f32.gz": "sum of a gzip stream",
    "steps.nc mean by month": "NetCDF-4, monthly means",
    "zstd.zarr": "Zarr of zstd, time mean",
    "table.csv mean,std": "CSV, 40 statistics",
    "table.csv mean of": "CSV, 10 means by key",
    "table.csv median": "CSV, 10 medians by key",
    "snappy.parquet mean,std": "Parquet, 40 statistics",
    "safetensors": "check of a checkpoint",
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


def _best_peer(row: Record) -> str:
    return str(min(row["peers"], key=row["peers"].get))


def headline_chart(results: Record, fixed: dict[str, Record], frame: Record | None) -> str:
    groups = {"sum of a zstd frame": frame["rates"]} if frame else {}
    for start, label in HEADLINES.items():
        for row in (row for name, row in fixed.items() if name.startswith(start)):
            times = {"splitred": row["seconds"], _best_peer(row): row["peers"][_best_peer(row)]}
            groups[label] = {name: row["bytes"] / seconds / 1e9 for name, seconds in times.items()}
    machine = f"{results['versions']['threads']} cores and {results['versions']['GPU'] or 'no GPU'}"
    return chart.draw_groups(f"Whole commands, in GB/s decoded; {machine}", groups)


def fixed_commands(results: Record, frame: Record | None, charts: Path) -> str:
    """Also writes the front page's chart."""
    rows = results["rows"].items()
    fixed = {name.removeprefix("fixed "): row for name, row in rows if name.startswith("fixed ") and row.get("peers")}
    if not fixed:
        return ""
    (charts / "headline.svg").write_text(headline_chart(results, fixed, frame))

    def cells(name: str, row: Record) -> list[str]:
        numbers = row["seconds"], row["peers"][_best_peer(row)], kinds.speed(row) or 0
        return [
            f"`{name.rpartition(' to ')[0]}`",
            f"{row['bytes'] / GIB:.2g}",
            _best_peer(row),
            *map(chart.figure, numbers),
        ]

    header = ["fixed command", "GiB", "best script", "our seconds", "its seconds", "speed"]
    return f"{listing(results['versions'])}.\n\n" + table(header, (cells(name, row) for name, row in fixed.items()))


def choice_of_device(rows: Iterable[Record]) -> list[str]:
    times = [row["devices"] for row in rows if "gpu" in row.get("devices", ())]
    if not times:
        return []
    ratios = [each["auto"] / min(each["cpu"], each["gpu"]) for each in times]
    wins = sum(each["gpu"] < each["cpu"] for each in times)
    return [
        f"`--device gpu` beat `--device cpu` in {wins} of {len(times)} rows. "
        f"The default took {geometric_mean(ratios):.2f} of the better one's time in the geometric mean,\n"
        f"at most {max(ratios):.2f}, and over 1.15 in {sum(ratio > 1.15 for ratio in ratios)} rows."
    ]


def section(name: str, results: Record, speeds: Speeds, charts: Path) -> str:
    """Also writes the chart."""
    machine = results["versions"].get("GPU") or results["versions"]["CPU"]
    machine = results["versions"]["CPU"] if name == "commands" else machine
    (charts / f"{name}.svg").write_text(chart.draw_speeds(f"Speed against the fastest peer; {machine}", speeds))
    header = ["kind of work", "rows", "geometric mean", "without the best row", "least", "most"]
    lines = [[kind, *figures(rows.values())] for kind, rows in speeds.items()]
    after = []
    if name == "whole":
        lines.append(["all drawn commands", *figures(each for rows in speeds.values() for each in rows.values())])
        after = choice_of_device(results["rows"].values())
    setting, picture = results["versions"] | {"seed": results.get("seed")}, f"![The same rows as a chart]({name}.svg)"
    return "\n\n".join([f"{listing(setting)}.", table(header, lines), picture, losses(speeds), *after])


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
    files = {name: sorted(options.results.glob(f"{SOURCES.get(name, name)}*.json")) for name in kinds.KINDS}
    found = {name: load(paths) for name, paths in files.items() if paths}
    charts, texts = options.page.parent if options.page else options.results, {}
    if "whole" in found:
        texts["fixed"] = fixed_commands(
            found["whole"], found.get("zstd", {}).get("rows", {}).get(HEADLINE_FRAME), charts
        )
    for name, results in found.items():
        rows = list(results["rows"].values())
        for line in baseline.summary([] if name in SOURCES else rows):
            print(f"{name}: {line}")
        if speeds := kinds.speeds(name, rows):
            texts[name] = section(name, results, speeds, charts)
    for name, text in texts.items():
        print(f"\n## {name}\n\n{text}")
        if options.page and text:
            replace(options.page, name, text)


if __name__ == "__main__":
    main()
