"""Wall time and peak memory of pipelines."""

import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Mismatch, Record, Words

MOST_RUNS = 41

# A child's peak starts from its parent's size, so the parent must be a small process.
_PEAK = (
    "import os, sys; _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0);"
    "print(usage.ru_maxrss); sys.exit(status != 0)"
)


@dataclass
class Command:
    stages: Sequence[Words]
    expected: float | None = None  # the first number that it prints; with None, its output goes to /dev/null


def with_peak(words: Words) -> Words:
    """The same command, which then prints its peak resident memory in KiB."""
    return [sys.executable, "-S", "-c", _PEAK, *words]


def peak_heap(words: Words) -> float:
    """The most MiB seen resident besides mapped pages, looking every millisecond."""
    peak = 0
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = max(peak, int(found[1]) if found else 0)
            time.sleep(1e-3)
    return peak / 1024


def verify(output: str, expected: float) -> None:
    got = output.split(maxsplit=1)[0]
    if (int(got) if isinstance(expected, int) else float(got)) != expected:
        raise Mismatch(f"got {got} for {expected!r}")


def once(command: Command, timeout: float) -> tuple[float, str]:
    """Seconds and output. A timer kills what overruns, because a wait with a timeout polls and would blur the time."""
    children: list[subprocess.Popen[bytes]] = []

    def kill() -> None:
        for child in children:
            child.kill()

    timer = threading.Timer(timeout, kill)
    with tempfile.TemporaryFile() as errors:
        timer.start()
        try:
            start, source = time.perf_counter(), None
            for words in command.stages:
                discard = words is command.stages[-1] and command.expected is None
                sink = subprocess.DEVNULL if discard else subprocess.PIPE
                children.append(subprocess.Popen(words, stdin=source or subprocess.DEVNULL, stdout=sink, stderr=errors))
                if source:
                    source.close()
                source = children[-1].stdout
            output = children[-1].communicate()[0] or b""
            statuses = [child.wait() for child in children]
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            kill()
        if any(statuses):
            errors.seek(0)
            raise RuntimeError(f"statuses {statuses}: {errors.read().decode(errors='replace')}")
    if command.expected is not None:
        verify(output.decode(), command.expected)
    return seconds, output.decode()


def race(commands: dict[str, Command], budget: float, timeout: float) -> dict[str, Record]:
    """The commands take turns, so that drift reaches all alike. Each runs until it has used `budget` seconds."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(MOST_RUNS):
        for name, command in commands.items():
            if sum(times[name]) < budget:
                times[name].append(once(command, timeout)[0])
    return {name: summary(seconds) for name, seconds in times.items()}


def summary(seconds: Sequence[float]) -> Record:
    return {"seconds": statistics.median(seconds), "runs": len(seconds)}
