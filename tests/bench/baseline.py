"""Times a build beside an earlier one, in turns, and tells a real loss from noise."""

import statistics
from collections.abc import Callable, Iterator, Sequence

from harness import Record

ALLOWED = 0.03
LEAST_RUNS, MOST_ROUNDS = 2, 4


def _spread(seconds: Sequence[float]) -> float:
    """The range of the middle half over the median: one stray run must not excuse a loss."""
    low, median, high = statistics.quantiles(seconds, method="inclusive")
    return (high - low) / median


def _compare(new: Sequence[float], old: Sequence[float]) -> Record:
    time, spread = statistics.median(new) / statistics.median(old), max(_spread(new), _spread(old))
    return {"time": time, "spread": spread, "is_slower": time > 1 + ALLOWED + spread}


def take_turns(
    run: Callable[[str], list[float]], program: str, earlier: str | None
) -> tuple[list[float], list[Record]]:
    """The program's seconds, and its comparison if there is an earlier build. A seeming loss gets more rounds."""
    if not earlier:
        return run(program), []
    new: list[float] = []
    old: list[float] = []
    turns = [(program, new), (earlier, old)]
    for _ in range(MOST_ROUNDS):
        for path, seconds in turns:
            seconds.extend(run(path))
        turns.reverse()
        if min(len(new), len(old)) >= LEAST_RUNS and _compare(new, old)["time"] <= 1 + ALLOWED:
            break
    return new, [_compare(new, old)]


def show(row: Record) -> str:
    return "".join(
        f"  {each['time'] - 1:+.1%} time against the baseline, spread {each['spread']:.1%}"
        + (" SLOWER" if each["is_slower"] else "")
        for each in row.get("baseline", ())
    )


def slower(rows: Sequence[Record]) -> list[Record]:
    return [row for row in rows if any(each["is_slower"] for each in row.get("baseline", ()))]


def summary(rows: Sequence[Record]) -> Iterator[str]:
    if times := [each["time"] for row in rows for each in row.get("baseline", ())]:
        yield (
            f"Against the baseline, {len(times)} timings take {statistics.geometric_mean(times):.3f} of its time. "
            f"Rows more than {ALLOWED:.0%} slower beyond their spread: {len(slower(rows))}."
        )
        yield from (row["name"] + show(row) for row in slower(rows))
