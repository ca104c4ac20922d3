"""Exact partial results."""

from __future__ import annotations

import threading

from . import _core
from ._places import Place, byte_size, host, place_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Staging(Place):
    """Lends host memory for arrays of a card, and then sends it there."""

    def __init__(self, target: Place) -> None:
        self.target = target
        self.pending: list[tuple[Any, bytearray]] = []

    def empty(self, shape: tuple[int, ...], dtype: int) -> tuple[Any, object]:
        array, address = self.target.empty(shape, dtype)
        data = bytearray(byte_size(shape, dtype))
        if data:
            self.pending.append((address, data))
        return array, data or 0

    def send(self) -> None:
        for address, data in self.pending:
            self.target.card.upload(address, data, self.target.stream())


class State:
    """A reduction that takes its rows a batch at a time, and gives the bits that `reduce` gives for all of them.

    Batches join along axis 0, which it must reduce, and must agree in dtype and in their other axes. A state lies on
    the host, so an update from a card waits for the stream. It can be copied, pickled, and shared by threads.
    """

    def __init__(
        self,
        ops: str,
        *,
        axis: int | Sequence[int] | None = None,
        groups: int | None = None,
        skip_nan: bool = False,
        ddof: int = 0,
        dtype: str | None = None,
    ) -> None:
        self._ops = ops
        self._options = {"axis": axis, "groups": groups, "skip_nan": skip_nan, "ddof": ddof, "dtype": dtype}
        self._partial: _core.Partial | None = None
        self._place: Place | None = None
        self._lock = threading.RLock()

    def update(self, x: Any, y: Any = None, *, group: Any = None, weights: Any = None, where: Any = None) -> None:
        """Adds rows after those that it has."""
        place, keywords = place_of(x), {**self._options, "group": group, "weights": weights, "where": where}
        with self._lock:
            self._partial = _core.update(place, self._ops, x, y, keywords, self._partial)
            self._place = place

    def merge(self, other: State) -> None:
        """Adds the rows of a state of the same job after its own. Only indices, such as argmax, depend on the order."""
        if not isinstance(other, State):
            raise TypeError(f"a State merges with a State, not with {type(other).__name__}; see State.from_bytes")
        # In one order for all threads, so that a.merge(b) and b.merge(a) cannot wait for each other.
        first, second = sorted((self._lock, other._lock), key=id)
        with first, second:
            if other._partial is None:
                return
            partial = self._partial or _core.start_like(self._ops, self._options, other._partial)
            _core.merge(partial, other._partial)
            self._partial, self._place = partial, self._place or other._place

    def result(self) -> tuple[Any, ...]:
        """One array for each op, where the last update's x was, or else of NumPy. More updates may follow."""
        with self._lock:
            place = self._place or host()
            if place.number is None:
                return _core.finish(place, self._started())
            staging = Staging(place)
            results = _core.finish(staging, self._started())
        staging.send()
        return results

    def __bytes__(self) -> bytes:
        """What `from_bytes` and `splitred merge` read."""
        with self._lock:
            return _core.save(self._started())

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> State:
        """The state that gave these bytes."""
        partial = _core.load(data)
        ops, options = _core.options(partial)
        state = cls(ops, **options)
        state._partial = partial
        return state

    def __getstate__(self) -> tuple[str, dict[str, Any], bytes | None]:
        return self._ops, self._options, bytes(self) if self._partial else None

    def __setstate__(self, saved: tuple[str, dict[str, Any], bytes | None]) -> None:
        ops, options, data = saved
        State.__init__(self, ops, **options)
        self._partial = _core.load(data) if data else None

    def _started(self) -> _core.Partial:
        if self._partial is None:
            raise ValueError("the state has had no update, so its dtype and shape are unknown; one of no rows will do")
        return self._partial
