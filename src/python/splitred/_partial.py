"""The flat bytes of a state, on the host or on a card."""

from __future__ import annotations

import contextlib

from . import _core
from ._places import BYTE, Place, host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any


class Partial:
    """On a card it is at home on the stream that it was allocated for, which follows all work on it."""

    def __init__(self, kind: _core.Type, place: Place, memory: tuple[object, Any] | None = None) -> None:
        self.kind, self.place, self.number = kind, place, place.number
        self.address: Any
        if self.number is None:
            self.owner, self.address = memory or _core.allocate(kind)
        else:
            self.owner, self.address = place.empty((_core.size_of(kind),), BYTE)
            self.home, self.home_owner = place.stream(), place.stream_owner()
        self.flat = kind, self.address, -1 if self.number is None else self.number

    @classmethod
    def started(cls, kind: _core.Type, place: Place) -> Partial:
        self = cls(kind, place)
        _core.start(place, self.flat)
        return self

    @classmethod
    def loaded(cls, data: bytes | bytearray | memoryview) -> Partial:
        kind, memory = _core.load(data)
        return cls(kind, host(), memory)

    @contextlib.contextmanager
    def lent_to(self, place: Place) -> Iterator[None]:
        """Keeps the place's stream in step with the home, unless it is making a graph, which its user must order."""
        stream = None if self.number is None else place.stream()
        if stream is None or stream == self.home or place.card.is_capturing(stream):
            yield
            return
        place.card.order(self.home, stream)
        try:
            yield
        finally:
            place.card.order(stream, self.home)

    def at(self, place: Place) -> Partial:
        """Itself if it is on the place's device; otherwise a copy there, which it waits for."""
        if place.number == self.number:
            return self
        if self.number is not None:
            return self.fetched().at(place)
        copy = Partial(self.kind, place)
        place.card.copy("HtoD", copy.address, self.address, _core.used(self.flat), copy.home)
        return copy

    def fetched(self) -> Partial:
        copy, card, stream = Partial(self.kind, host()), self.place.card, self.place.stream()
        with self.lent_to(self.place):
            card.copy("DtoH", copy.address, self.address, _core.head_size, stream)
            card.copy("DtoH", copy.address, self.address, _core.used(copy.flat), stream)
        return copy

    def update(self, place: Place, ops: str, x: Any, y: Any, keywords: Mapping[str, Any]) -> None:
        with self.lent_to(place):
            _core.update(place, ops, x, y, keywords, self.flat)

    def merge(self, later: Partial) -> None:
        later = later.at(self.place)
        with self.lent_to(self.place), later.lent_to(self.place):
            _core.merge(self.place, self.flat, later.flat)

    def finish(self, place: Place) -> tuple[Any, ...]:
        there = self.at(place)
        with there.lent_to(place):
            return _core.finish(place, there.flat)

    def save(self) -> bytes:
        there = self.at(host())
        return _core.save(there.flat)
