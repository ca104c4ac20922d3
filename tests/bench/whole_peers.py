"""The best scripts that we know for the commands of whole.py. Each gives its first result for each op."""

import fcntl
import importlib
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import blockwise
import streams
from files import MIB
from harness import Words, version
from whole_inputs import size_of
from whole_jobs import PERCENTILES, TABLE_CONDITION, Job

SQL = {"mean": "avg", "std": "stddev_pop"}
Script = Callable[["Task"], list[float]]


def _output_of(words: Words, source: Any = None) -> Any:
    reading, writing = os.pipe()
    fcntl.fcntl(reading, fcntl.F_SETPIPE_SZ, MIB)
    subprocess.Popen(words, stdin=source, stdout=writing)
    os.close(writing)
    return open(reading, "rb")


@dataclass
class Task:
    job: Job
    path: Path
    scale: float
    threads: int

    def stream(self) -> Any:
        """The decoded bytes. rapidgzip's program makes no index, as its package would."""
        source = _output_of(["cat", self.path]) if self.job.is_piped else None
        decoders = {".gz": [*streams.RAPIDGZIP, "-dc", f"-P{self.threads}"], ".zst": ["zstd", "-dc"]}
        if words := decoders.get(self.path.suffix):
            return _output_of(words if source else [*words, self.path], source)
        return source

    @property
    def key(self) -> str | None:
        return self.job.cut.partition("by ")[2] or None


def _in_sql(task: Task, table: Any = None) -> list[float]:
    """On an Arrow table, or else on the file."""
    connection = importlib.import_module("duckdb").connect(config={"threads": task.threads})
    connection.execute("set enable_progress_bar = false")
    if table is not None:
        connection.register("t", table)
    query = "select " + ", ".join(f"{SQL.get(op, op)}({name})" for name in task.job.selected for op in task.job.ops)
    query += f" from '{task.path}'" if table is None else " from t"
    query += f" where {TABLE_CONDITION}" * task.job.has_condition
    query += f" group by {task.key} order by {task.key}" * bool(task.key)
    return [float(column[0]) for column in connection.execute(query).fetchnumpy().values()][: len(task.job.ops)]


def _arrow_into_duckdb(task: Task) -> list[float]:
    """PyArrow takes a stream from a faster decoder than DuckDB's own."""
    arrow, csv, job = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.csv"), task.job
    arrow.set_cpu_count(task.threads)
    if task.path.suffix == ".arrows":
        table = arrow.ipc.open_stream(task.stream() if job.is_piped else arrow.memory_map(str(task.path)))
    else:
        needed = {*job.selected, *filter(None, [task.key, "x7" * job.has_condition])}
        with task.stream() as text:
            table = csv.read_csv(text, convert_options=csv.ConvertOptions(include_columns=sorted(needed)))
    return _in_sql(task, table)


def _polars(task: Task) -> list[float]:
    polars, job = importlib.import_module("polars"), task.job
    table = (polars.scan_csv if task.path.suffix == ".csv" else polars.scan_parquet)(task.path)
    table = table.filter(polars.sql_expr(TABLE_CONDITION)) if job.has_condition else table
    each = [
        getattr(polars.col(name), op)(*[0] * (op == "std")).alias(name + op) for name in job.selected for op in job.ops
    ]
    query = table.group_by(task.key).agg(each).sort(task.key).drop(task.key) if task.key else table.select(each)
    return list(map(float, query.collect(engine="streaming").row(0)[: len(job.ops)]))


def _in_blocks(device: str, task: Task) -> list[float]:
    job, size = task.job, size_of(task.job.file, task.scale)
    if job.is_piped or task.path.suffix in (".gz", ".zst"):
        with task.stream() as stream:
            return blockwise.reduce(job, blockwise.of_stream(job, stream), task.threads, device)
    return blockwise.reduce(job, blockwise.of_file(job, task.path, size, task.threads), task.threads, device)


def _reader(job: Job) -> tuple[str, list[str]]:
    """Its name, and the packages that it needs."""
    if job.file in ("steps.nc", "tiles.nc"):
        return ("libdeflate" if streams.has_libdeflate() else "zlib"), ["h5py"]
    readers = {
        ".gz": ("rapidgzip", ["rapidgzip"]),
        ".zst": ("zstd", []),
        ".zarr": ("tensorstore", ["tensorstore"]),
    }
    return readers.get(Path(job.file).suffix, ("", []))


def scripts(job: Job, has_card: bool) -> dict[str, Script]:
    """Those whose packages are installed. A card pays for its start only where there is much arithmetic."""
    reader, needs = _reader(job)
    found: list[tuple[str, Script, list[str]]]
    if job.input.family != "table":
        is_sorted = job.ops[0] in PERCENTILES
        found = (
            []
            if has_card and (is_sorted or job.file.endswith(".gguf"))
            else [("PyTorch", partial(_in_blocks, "cpu"), ["torch"])]
        )
        if has_card and (is_sorted or job.input.family == "model"):
            found.append(("PyTorch on the card", partial(_in_blocks, "cuda"), ["torch"]))
    elif job.is_piped or not job.file.endswith((".csv", ".parquet")):
        found = [("PyArrow + DuckDB", _arrow_into_duckdb, ["pyarrow", "duckdb"])]
    else:
        found = [("DuckDB", _in_sql, ["duckdb"]), ("Polars", _polars, ["polars"])]
    usable = [(name, script) for name, script, own in found if all(map(version, own + needs))]
    return {f"{reader} + {name}" if reader else name: script for name, script in usable}
