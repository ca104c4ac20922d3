"""Calls into other libraries, and their timing with CUDA events."""

import ctypes
import importlib
import statistics
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch

Call = Callable[[], object]

REPEATS = 9
SLOW_SECONDS = 0.01


class Cub:
    """The functions of peers.cu."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.library: ctypes.CDLL | None = None

    def _open(self) -> ctypes.CDLL:
        if not self.library:
            library = ctypes.CDLL(str(self.path.resolve()))
            if status := library.start():
                raise RuntimeError(f"{self.path}: CUDA error {status}")
            self.library = library
        return self.library

    def version(self) -> str:
        number = self._open().cub_version()
        return f"{number // 100000}.{number // 100 % 1000}.{number % 100}"

    def __call__(self, name: str, *arguments: Any) -> None:
        """Each argument is a count or a tensor."""
        words = [ctypes.c_int64(a) if isinstance(a, int) else ctypes.c_void_p(a.data_ptr()) for a in arguments]
        if status := getattr(self._open(), name)(*words):
            raise RuntimeError(f"{name}: CUDA error {status}")


def cupy() -> Any:
    """Imported on first use: without CuPy, only its own figures are missing."""
    return importlib.import_module("cupy")


def in_cupy(function: Callable[..., object], *tensors: Any) -> Call:
    """A call of `function` on CuPy views of the tensors."""
    views: list[Any] = []

    def call() -> object:
        if not views:
            views.extend(cupy().from_dlpack(tensor) for tensor in tensors)
        return function(*views)

    return call


def compiled(function: Callable[[Any], object], tensor: Any) -> Call:
    """A call that PyTorch fuses on first use. Without a compiler, only its own figure is missing."""
    fused = cache(lambda: torch.compile(function, dynamic=False))
    return lambda: fused()(tensor)


def deterministic(call: Call) -> Call:
    def in_mode() -> object:
        torch.use_deterministic_algorithms(True)
        try:
            return call()
        finally:
            torch.use_deterministic_algorithms(False)

    return in_mode


def _timed(call: Call, count: int) -> list[float]:
    """The calls are queued back to back, so that Python's time to launch one hides behind the one before."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(count + 1)]
    events[0].record()
    for event in events[1:]:
        call()
        event.record()
    events[-1].synchronize()
    return [events[i].elapsed_time(events[i + 1]) * 1e-3 for i in range(count)]


def seconds(call: Call) -> float:
    """The first call compiles and allocates. A slow peer is then timed once, and any other by its median."""
    call()
    (once,) = _timed(call, 1)
    return once if once > SLOW_SECONDS else statistics.median(_timed(call, REPEATS + 1)[1:])
