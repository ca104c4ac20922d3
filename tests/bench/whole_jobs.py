"""The commands of whole.py: fixed ones that have targets of their own, and those drawn from a seed."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice

from whole_inputs import INPUTS, WIDTH, Input

OPS = {
    "array": "mean sum std var min max norm rms absmax nans".split(),
    "table": "mean sum std min max count median".split(),
    "grid": "mean sum std var min max".split(),
    "model": "nans absmax norm mean std rms min max".split(),
}
PERCENTILES = {"median": 50, "p1": 1, "p99": 99}
CUTS = {
    "array": {"whole": "", "by column": "--axis=0", "by row": "--axis=1"},
    "table": {"whole": "", "by key": "--group=:key", "by id": "--group=:id"},
    "grid": {"over time": "--axis=time", "over space": "--axis=lat,lon", "by month": "--group=:time.month"},
    "model": {"by tensor": "", "by layer": r"--rollup=layers\.[0-9]+", "whole": "--total"},
}
MANY_RESULTS = ("by row", "over time", "by month")
TABLE_CONDITION = "x7>=50"


@dataclass(frozen=True)
class Job:
    file: str
    ops: tuple[str, ...]
    cut: str
    form: str = "text"
    columns: int = 0  # of a table, from x0 on
    has_condition: bool = False
    is_piped: bool = False
    is_drawn: bool = False
    target: float = 1  # the least speed, against the best peer

    @property
    def input(self) -> Input:
        return INPUTS[self.file]

    @property
    def selected(self) -> list[str]:
        return [f"x{number}" for number in range(self.columns)]

    @property
    def name(self) -> str:
        words = ["drawn" if self.is_drawn else "fixed", self.file, "piped" * self.is_piped, ",".join(self.ops)]
        words += [f"of {self.columns}" * bool(self.columns), self.cut, "where" * self.has_condition, f"to {self.form}"]
        return " ".join(filter(None, words))

    def words(self) -> list[str]:
        """All but the input, the output and the device."""
        family = self.input.family
        words = [",".join(self.ops), f"--to={self.form}", *(f"--select={name}" for name in self.selected)]
        words += filter(None, [CUTS[family][self.cut], "--select=t" * (family == "grid")])
        if family == "array" and ".npy" not in self.file:
            words += ["--from=raw", f"--dtype={self.input.dtype}", f"--shape=-1,{WIDTH}"]
        if self.has_condition:
            words.append(f"--where=:{TABLE_CONDITION}" if family == "table" else f"--where=>{self.input.middle}")
        return words


def fixed() -> Iterator[Job]:
    statistics = ("mean", "std", "min", "max")
    yield Job("rounded.f32.gz", ("sum",), "whole", target=2)
    yield Job("rounded.f32.zst", ("sum",), "whole", target=2)
    for ops, cut in ((statistics, "whole"), (("mean",), "by key"), (("median",), "by key")):
        yield Job("table.csv", ops, cut, columns=10, target=2)
    for file in ("snappy.parquet", "zstd.parquet"):
        yield Job(file, statistics, "whole", columns=10, target=1.2)
        yield Job(file, ("mean",), "by key", columns=1, target=1.2)
    for cut in CUTS["grid"]:
        yield Job("steps.nc", ("mean",), cut, "npz")
    yield Job("zstd.zarr", ("mean",), "over time", "npz", target=2.5)
    yield Job("blosc.zarr", ("mean",), "over time", "npz", target=1.7)
    yield Job("safetensors", ("nans", "absmax", "norm"), "by tensor")


def _job(draw: random.Random, source: Input) -> Job:
    ops = tuple(draw.sample(OPS[source.family], draw.choice([1, 1, 2, 3, 4])))
    cut, has_condition = draw.choice(list(CUTS[source.family])), draw.random() < 0.25
    # PyTorch sorts fewer than 2^31 elements.
    if source.family == "array" and source.dtype == "f32" and source.gib < 8 and draw.random() < 0.25:
        ops, cut = tuple(draw.sample(list(PERCENTILES), draw.randint(1, 3))), "whole"
    form = "npz" if cut in MANY_RESULTS else draw.choice(["text", "csv", "json", "npz"])
    columns = draw.choice([1, 3] if "median" in ops else [1, 3, 10]) if source.family == "table" else 0
    return Job(source.name, ops, cut, form, columns, has_condition, source.can_be_piped and draw.random() < 0.3, True)


def drawn(seed: int, count: int) -> list[Job]:
    """The families take turns, and so do the inputs of each, in a drawn order."""
    draw = random.Random(seed)
    families = [[each for each in INPUTS.values() if each.family == family] for family in OPS]
    turns = cycle([cycle(draw.sample(inputs, len(inputs))) for inputs in families])
    return [_job(draw, next(inputs)) for inputs in islice(turns, count)]
