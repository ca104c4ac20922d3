"""Exact partial results."""

from __future__ import annotations

import threading

from . import _core
from ._partial import Partial
from ._places import Place, host, place_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class State:
    """A reduction that takes its rows a batch at a time, and gives the bits that `reduce` gives for all of them.

    Batches join along axis 0, which it must reduce, and must agree in dtype and in their other axes. A state moves to
    the first card that updates it, where `update`, `merge` and `result` only queue work. It can be copied, pickled,
    and shared by threads and streams.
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
        self._partial: Partial | None = None
        self._place: Place | None = None
        self._lock = threading.RLock()

    def update(self, x: Any, y: Any = None, *, group: Any = None, weights: Any = None, where: Any = None) -> None:
        """Adds rows after those that it has."""
        place, keywords = place_of(x), {**self._options, "group": group, "weights": weights, "where": where}
        with self._lock:
            own = self._partial
            if own and own.number in (None, place.number):
                partial = own.at(place)
            else:
                partial = Partial.started(_core.type_of(place, self._ops, x, y, keywords), place)
            partial.update(place, self._ops, x, y, keywords)
            if own and own.number not in (None, place.number):  # it never leaves its card, since a graph may hold it
                own.merge(partial)
            else:
                self._partial = partial
            self._place = place

    def merge(self, other: State) -> None:
        """Adds the rows of a state of the same job after its own. Only indices, such as argmax, depend on the order."""
        if not isinstance(other, State):
            raise TypeError(f"a State merges with a State, not with {type(other).__name__}; see State.from_bytes")
        # In one order for all threads, so that a.merge(b) and b.merge(a) cannot wait for each other.
        first, second = sorted((self._lock, other._lock), key=id)
        with first, second:
            if not (later := other._partial):
                return
            partial = self._partial or Partial.started(
                _core.type_like(self._ops, self._options, later.kind), later.place
            )
            partial.merge(later)
            self._partial, self._place = partial, self._place or other._place

    def result(self) -> tuple[Any, ...]:
        """One array for each op, where the last update's x was, or else of NumPy. More updates may follow."""
        with self._lock:
            return self._started().finish(self._place or host())

    def __bytes__(self) -> bytes:
        """What `from_bytes` and `splitred merge` read."""
        with self._lock:
            return self._started().save()

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> State:
        """The state that gave these bytes."""
        partial = Partial.loaded(data)
        ops, options = _core.options(partial.kind)
        state = cls(ops, **options)
        state._partial = partial
        return state

    def __getstate__(self) -> tuple[str, dict[str, Any], bytes | None]:
        return self._ops, self._options, bytes(self) if self._partial else None

    def __setstate__(self, saved: tuple[str, dict[str, Any], bytes | None]) -> None:
        ops, options, data = saved
        State.__init__(self, ops, **options)
        self._partial = Partial.loaded(data) if data else None

    def _started(self) -> Partial:
        if self._partial is None:
            raise ValueError("the state has had no update, so its dtype and shape are unknown; one of no rows will do")
        return self._partial
