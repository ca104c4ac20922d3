"""Puts the benchmarks' results into README.md, between its markers, and draws speed.svg and inflate.svg."""

import argparse
import json
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import chart
import commands
import drawn
import inflate
from harness import Record, listing, shapes_mean, verdict

HEADLINES = {
    "sum f32": "sum, f32",
    "sum f64": "sum, f64",
    "sum rows 32": "sum, rows of 32",
    "sum columns 2^18x1024": "sum, 1,024 columns",
    "var f32": "var",
    "five ops": "sum, var, min, max, argmax",
    "offsets power": "power-law segments",
    "keys power": "sum by streaks of keys",
    "group 65536": "sum by 65,536 unsorted keys",
    "csr power": "CSR matrix times vector",
}
KINDS = {
    "normal": "normal f32",
    "rounded": "f32 to two decimals",
    "shuffled": "the same, shuffled",
    "bf16": "bf16 weights",
    "zeros": "90% zeros",
}
# The row and the rate that each bar shows.
INFLATE_BARS = {
    "splitred": ("default", "splitred"),
    "splitred --device cpu": ("cpu -j16", "splitred"),
    "rapidgzip, 16 threads": ("cpu -j16", "rapidgzip"),
    "NumPy": ("cpu -j1", "NumPy"),
    "gzip -dc": ("cpu -j1", "gzip -dc"),
}


def load(paths: Sequence[Path]) -> Record:
    """A row of a later file replaces the row of that name, so that part of a benchmark can be run again."""
    files = [json.loads(path.read_text()) for path in paths]
    machines = {(file["versions"].get("CPU"), file["versions"].get("GPU")) for file in files}
    if len(machines) > 1 or not all(file.get("verified", True) for file in files):
        raise SystemExit("report.py: the results must be verified, and from one kind of machine")
    rows = {row["name"]: row for file in files for row in file["rows"]}
    return dict(files[-1], rows=rows)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (header, ["---"] * len(header), *rows)]
    return "\n".join(lines).replace("MISS", "**missed**").replace("FAILED", "**failed**")


def score(rows: Collection[Record]) -> str:
    verdicts = [verdict(row["checks"]) for row in rows if row.get("checks") and row.get("ours", [True])[0]]
    unmeasured = sum(not {"times", "rates"} & row.keys() and not row.get("ours", [None])[0] for row in rows)
    text = f"{verdicts.count('met')} of the {len(verdicts)} rows with a target meet it."
    return f"{text} Rows that failed or were skipped: {unmeasured}." if unmeasured else text


def best_peer(row: Record) -> str | None:
    return min(row["peers"], key=row["peers"].get, default=None)


def kernel_columns(row: Record, gigabytes: float) -> list[str]:
    name, ours = row["name"].removeprefix("more: "), row["ours"][0]
    if not ours:
        return [name, *[""] * 6, "FAILED"]
    peer, seconds = best_peer(row), ours["seconds"]
    checks = [
        f"{check['against']} {format(check['ratio'], '.2f') if check['ratio'] else '?'} (>= {check['target']:g})"
        for check in row["checks"]
    ]
    return [
        name,
        f"{gigabytes / seconds:,.0f}",
        f"{ours['spread']:.0%}",
        f"{peer} {gigabytes / row['peers'][peer]:,.0f}" if peer else "",
        f"{row['peers'][peer] / seconds:.2f}" if peer else "",
        f"{row['floor'] / seconds:.2f}" if row["floor"] else "",
        ", ".join(checks),
        verdict(row["checks"]),
    ]


def kernel_section(results: Record) -> str:
    rows, header = results["rows"].values(), ["row", "GB/s", "spread", "best peer, GB/s", "of best", "of ceiling"]
    facts = [f"{listing(results['versions'])}.", f"The ceiling is {results['ceiling'] / 1e9:,.0f} GB/s.", score(rows)]
    if mean := shapes_mean(rows):
        facts.append(f"Over rows, columns and the middle axis, the geometric mean is {mean:.2f} of best (target 1).")
    cells = [kernel_columns(row, results["bytes"] / 1e9) for row in rows]
    body = table([*header, "speed against (target)", "verdict"], cells)
    return "\n".join([*facts, "", "![GB/s of splitred and of the best peer](speed.svg)", "", body])


def command_section(results: Record) -> str:
    rows = results["rows"].values()
    body = table(["row", "milliseconds", "ratio (target)", "verdict"], map(commands.columns, rows))
    return f"{listing(results['versions'])}.\n{score(rows)}\n\n{body}"


def inflate_section(results: Record) -> str:
    rows = results["rows"].values()
    body = table(["row", "GB/s of decoded bytes", "figure (target)", "verdict"], map(inflate.columns, rows))
    return f"{listing(results['versions'])}.\n{score(rows)}\n\n![GB/s of whole commands](inflate.svg)\n\n{body}"


def inflate_chart(results: Record) -> str:
    groups: dict[str, dict[str, float]] = {}
    for kind, label in KINDS.items():
        for name, (family, key) in INFLATE_BARS.items():
            if rate := results["rows"].get(f"{family} {kind}", {}).get("rates", {}).get(key):
                groups.setdefault(label, {})[name] = rate
    if not groups:
        raise SystemExit("report.py: no whole command was measured")
    machine = results["versions"]["GPU"] or "no GPU"
    return chart.draw_groups(f"Whole command on one gzip stream, GB/s decoded; {machine}", groups)


def drawn_section(results: Record) -> str:
    rows = list(results["rows"].values())
    facts = [f"{listing(results['versions'])}; seed {results['seed']}; {results['bytes'] >> 20} MiB of x.", score(rows)]
    body = table(["job", "GB/s of all operands", "speed (target)", "verdict"], map(drawn.columns, rows))
    folded = ["", "<details><summary>Every job</summary>", "", body, "", "</details>"]
    return "\n".join([*facts, *drawn.summaries(rows, results["device"]), *folded])


def kernel_chart(results: Record) -> str:
    gigabytes, pairs = results["bytes"] / 1e9, []
    for name, label in HEADLINES.items():
        row = results["rows"].get(name)
        if row and row["ours"][0] and (peer := best_peer(row)):
            ours, theirs = gigabytes / row["ours"][0]["seconds"], gigabytes / row["peers"][peer]
            pairs.append(chart.Pair(label, ours, peer.partition("/")[0], theirs))
    if not pairs:
        raise SystemExit("report.py: no headline row was measured beside a peer")
    title = f"GB/s on 1 GiB of resident values, {results['versions']['GPU']}"
    return chart.draw(title, pairs, results["ceiling"] / 1e9)


def replace(text: str, marker: str, section: str) -> str:
    start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    return re.sub(f"{start}.*?{end}", lambda _: f"{start}\n{section}\n{end}", text, flags=re.DOTALL)


SECTIONS = {
    "kernels": kernel_section,
    "inflate": inflate_section,
    "drawn-gpu": drawn_section,
    "drawn-cpu": drawn_section,
}
SECTIONS |= dict.fromkeys(("commands", "workloads", "grids", "checkpoints"), command_section)
# These are on the page only once they have figures.
HEADINGS = {
    "inflate": "Inflating",
    "drawn-gpu": "Drawn jobs on the GPU",
    "drawn-cpu": "Drawn jobs on one CPU thread",
    "workloads": "Comparing, slicing and grouping",
    "grids": "Gridded files",
    "checkpoints": "Checkpoints",
}
CHARTS = {"kernels": ("speed.svg", kernel_chart), "inflate": ("inflate.svg", inflate_chart)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in SECTIONS:
        parser.add_argument(
            f"--{name}", dest=name, type=Path, nargs="*", metavar="JSON", help=f"results of bench-{name}"
        )
    parser.add_argument("--readme", type=Path, default=Path(__file__).with_name("README.md"), help="the page to fill")
    options = parser.parse_args()
    text = options.readme.read_text()
    for name in filter(vars(options).get, SECTIONS):
        results = load(vars(options)[name])
        heading = f"## {HEADINGS[name]}\n\n" if name in HEADINGS else ""
        text = replace(text, name, heading + SECTIONS[name](results))
        if name in CHARTS:
            file, draw = CHARTS[name]
            options.readme.with_name(file).write_text(draw(results))
    options.readme.write_text(text)


if __name__ == "__main__":
    main()
