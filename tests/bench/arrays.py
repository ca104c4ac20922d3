"""The kernel benchmark's inputs: made on the GPU from a seed, and written to a file when splitred needs one."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from harness import GIB, NPY_HEADER_BYTES, npy_header

DEVICE = "cuda"
BYTES = GIB
N = BYTES // 4
LONGEST = 1 << 22

# A dtype without a NumPy code is stored raw.
DTYPES = {
    "f64": (torch.float64, "<f8"),
    "f32": (torch.float32, "<f4"),
    "f16": (torch.float16, "<f2"),
    "bf16": (torch.bfloat16, None),
    "f8e4m3": (torch.float8_e4m3fn, None),
    "f8e5m2": (torch.float8_e5m2, None),
    "int8": (torch.int8, "|i1"),
    "i16": (torch.int16, "<i2"),
    "i32": (torch.int32, "<i4"),
    "i64": (torch.int64, "<i8"),
    "uint8": (torch.uint8, "|u1"),
    "bool": (torch.bool, "|b1"),
}
CODES = dict(DTYPES.values())


def _integers(low: int, high: int, count: int, dtype: Any = torch.int32) -> Any:
    return torch.randint(low, high, (count,), dtype=dtype, device=DEVICE)


def _plain(name: str) -> Any:
    dtype = DTYPES[name][0]
    count = BYTES // dtype.itemsize
    if dtype.is_floating_point:
        return torch.randn(count, dtype=dtype if dtype.itemsize >= 4 else torch.float32, device=DEVICE).to(dtype)
    if dtype == torch.bool:
        return _integers(0, 2, count, dtype)
    return _integers(torch.iinfo(dtype).min, torch.iinfo(dtype).max, count, dtype)


def _offsets(length: str) -> Any:
    if length != "power":
        return torch.arange(0, N + 1, int(length), device=DEVICE)
    # The mean length is about 37, so N / 8 draws cover N elements several times.
    uniform = 1 - torch.rand(N // 8, dtype=torch.float64, device=DEVICE)
    ends = uniform.pow(-1 / 0.9).clamp(max=LONGEST).long().cumsum(0)
    return torch.cat([ends.new_zeros(1), ends[ends < N], ends.new_full((1,), N)])


def _streaks(length: str) -> Any:
    heads = torch.zeros(N, dtype=torch.int32, device=DEVICE)
    heads[_offsets(length)[1:-1]] = 1
    return heads.cumsum(0, dtype=torch.int32)


def _wide(name: str) -> Any:
    x, binades = _plain(name), {"f32": 200, "f64": 1200}[name]
    return x * (math.log(2) * _integers(-binades // 2, binades // 2, len(x)).to(x.dtype)).exp()


def generate(name: str) -> Any:
    """`name` is a dtype, or KIND:PARAMETER."""
    torch.manual_seed(zlib.crc32(name.encode()))
    kind, _, parameter = name.partition(":")
    makers: dict[str, Callable[[str], Any]] = {
        "other": _plain,
        "wide": _wide,
        "offsets": _offsets,
        "streaks": _streaks,
        "skewed": lambda dtype: (4 * _plain(dtype)).exp(),
        "holed": lambda dtype: _plain(dtype).masked_fill(_integers(0, 100, N) == 0, float("nan")),
        "below": lambda limit: _integers(0, int(limit), N),
        "vector": lambda length: torch.randn(int(length), device=DEVICE),
    }
    return makers[kind](parameter) if parameter else _plain(kind)


class Store:
    """Holds each array, and its file, from its first use until `keep` leaves it out."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.tensors: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.tensors:
            self.tensors[name] = generate(name)
        return self.tensors[name]

    def _path(self, name: str) -> Path:
        return self.directory / name.replace(":", "-")

    def words(self, name: str, shape: Sequence[int] = ()) -> list[str]:
        """The arguments that name the array to splitred. The file keeps `shape` until the next call."""
        tensor, path = self[name], self._path(name)
        code = CODES[tensor.dtype]
        if not path.exists():
            with path.open("wb") as file:
                file.write(bytes(NPY_HEADER_BYTES if code else 0))
                for piece in tensor.view(torch.uint8).split(16 << 20):
                    file.write(np.ascontiguousarray(piece.cpu().numpy()).data)
        if not code:
            return [str(path), "--from", "raw", "--dtype", name]
        with path.open("r+b") as file:
            file.write(npy_header(code, shape or (len(tensor),)))
        return [str(path)]

    def keep(self, names: Iterable[str]) -> None:
        for name in set(self.tensors) - set(names):
            del self.tensors[name]
            self._path(name).unlink(missing_ok=True)
