"""What the array libraries do not offer, from the CUDA driver: a card's word of faults, scratches and copies."""

from __future__ import annotations

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_void_p

from . import _core

NON_BLOCKING_STREAM = 1
RELAXED_CAPTURE = 2
UNTIMED_EVENT = 2
PER_THREAD_STREAM = 2
MOST_SCRATCHES = 8


class Card:
    """A card's primary context, which is the one that PyTorch, CuPy and JAX use."""

    def __init__(self, number: int) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.context, self.stream, self.event, faults = c_void_p(), c_void_p(), c_void_p(), c_void_p()
        self.scratches: dict[tuple[int, int], int] = {}
        self.lock = threading.Lock()
        device = ctypes.c_int()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), number)
        self.call("cuDevicePrimaryCtxRetain", byref(self.context), device)
        with self.current(), self.outside_capture():
            self.call("cuStreamCreate", byref(self.stream), NON_BLOCKING_STREAM)
            self.call("cuEventCreate", byref(self.event), UNTIMED_EVENT)
            self.call("cuMemAlloc_v2", byref(faults), c_size_t(4))
            self.faults = faults.value or 0
            self.clear_faults()

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(status, byref(text))
            raise RuntimeError(f"{function}: {text.value.decode() if text.value else status}")

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        self.call("cuCtxPushCurrent_v2", self.context)
        try:
            yield
        finally:
            self.call("cuCtxPopCurrent_v2", byref(c_void_p()))

    @contextlib.contextmanager
    def outside_capture(self) -> Iterator[None]:
        """Lets this thread allocate, and wait for its own stream, while a graph is being captured."""
        mode = ctypes.c_int(RELAXED_CAPTURE)
        self.call("cuThreadExchangeStreamCaptureMode", byref(mode))
        try:
            yield
        finally:
            self.call("cuThreadExchangeStreamCaptureMode", byref(mode))

    def clear_faults(self) -> None:
        self.call("cuMemsetD8Async", c_void_p(self.faults), 0, c_size_t(4), self.stream)
        self.call("cuStreamSynchronize", self.stream)

    def take_faults(self) -> int:
        word = ctypes.c_uint32()
        with self.current():
            self.call("cuCtxSynchronize")
            self.call("cuMemcpyDtoHAsync_v2", byref(word), c_void_p(self.faults), c_size_t(4), self.stream)
            self.call("cuStreamSynchronize", self.stream)
            if word.value:
                self.clear_faults()
        return word.value

    def wait(self, stream: int = 0) -> None:
        with self.current():
            self.call("cuStreamSynchronize", c_void_p(stream))

    def is_capturing(self, stream: int) -> bool:
        status = ctypes.c_int()
        if stream and self.driver.cuStreamIsCapturing(c_void_p(stream), byref(status)):
            with self.current():  # the thread may have no context
                self.call("cuStreamIsCapturing", c_void_p(stream), byref(status))
        return bool(status.value)

    def scratch(self, stream: int) -> int:
        """Memory that this thread's calls on the stream share, or 0. A graph gets none, as it may run on any stream."""
        if stream and (stream == PER_THREAD_STREAM or self.is_capturing(stream)):
            return 0
        key = threading.get_ident(), stream
        address = self.scratches.get(key)
        if address is None and len(self.scratches) < MOST_SCRATCHES:
            address = self.scratches[key] = self.new_scratch(stream)
        return address or 0

    def new_scratch(self, stream: int) -> int:
        address = c_void_p()
        with self.current(), self.outside_capture():
            if self.driver.cuMemAlloc_v2(byref(address), c_size_t(_core.scratch_size)):
                return 0
            self.call("cuMemsetD8Async", address, 0, c_size_t(_core.zeros_size), c_void_p(stream))
        return address.value or 0

    def order(self, earlier: int, later: int) -> None:
        """Makes the later stream wait for what the earlier one has been given so far."""
        with self.lock, self.current():
            self.call("cuEventRecord", self.event, c_void_p(earlier))
            self.call("cuStreamWaitEvent", c_void_p(later), self.event, 0)

    def copy(self, way: str, to: int, source: int, size: int, stream: int) -> None:
        """The way is "HtoD" or "DtoH". It waits."""
        with self.current():
            self.call(f"cuMemcpy{way}Async_v2", c_void_p(to), c_void_p(source), c_size_t(size), c_void_p(stream))
        self.wait(stream)


_cards: dict[int, Card] = {}
_lock = threading.Lock()


def card(number: int) -> Card:
    with _lock:
        if number not in _cards:
            _cards[number] = Card(number)
        return _cards[number]


def check() -> None:
    faults = 0
    for each in list(_cards.values()):
        faults |= each.take_faults()
    _core.explain(faults)
